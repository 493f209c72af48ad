/** The example's app, with places at which a test holds it up. A file in the folder HOLDS is a hold. */
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "../../examples/chat/scripted.ts";
import { shop } from "../../examples/chat/shop.ts";

export { default } from "../../examples/chat/app.ts";

async function reach(place: string) {
  const file = join(process.env.HOLDS, place);
  writeFileSync(`${file}.reached`, "x", { flag: "a" });
  while (existsSync(file)) await sleep(20);
}

for (const [name, call] of Object.entries(shop))
  shop[name] = (customer, order, key) => reach(`${name}-${customer}-${order}`).then(() => call(customer, order, key));

const { doStream } = scriptedModel;
scriptedModel.doStream = async (options) => {
  const held = new TransformStream({
    async transform(part, controller) {
      if (part.delta === "You ") await reach("answer");
      controller.enqueue(part);
    },
  });
  return { stream: (await doStream(options)).stream.pipeThrough(held) };
};
