/** The chat example, whose long answer never gets past its first sentence. */
import { scriptedModel } from "../../examples/chat/scripted.ts";

export { default } from "../../examples/chat/app.ts";

const { doStream } = scriptedModel;
scriptedModel.doStream = async (options) => {
  const stalling = new TransformStream({
    transform: (part, controller) => (part.delta === "You " ? new Promise(() => {}) : controller.enqueue(part)),
  });
  return { stream: (await doStream(options)).stream.pipeThrough(stalling) };
};
