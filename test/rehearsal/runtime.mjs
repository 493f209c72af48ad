// Stands in for Lambda's runtime: loads a bundle, and calls its handler for each message from the parent.
import { pathToFileURL } from "node:url";

const realNow = Date.now;
let skewMs = 0;
Date.now = () => realNow() + skewMs;

const [file, name] = process.env._HANDLER.split(".");
const loading = import(pathToFileURL(`${file}.mjs`).href);

process.on("disconnect", () => process.exit());
process.on("message", async (message) => {
  skewMs = message.skewMs;
  let reply;
  try {
    const handler = (await loading)[name];
    const deadline = Date.now() + message.timeoutMs;
    reply = {
      result: (await handler(message.event, { getRemainingTimeInMillis: () => deadline - Date.now() })) ?? null,
    };
  } catch (error) {
    reply = { error: { errorType: error.name, errorMessage: error.message } };
  }
  // What is printed after this line was printed too late: Lambda would have frozen the process.
  process.stdout.write(`END ${process.pid}\n`, () => process.send(reply));
});
