/** `npm run chat`: serves the page, and runs `milepost dev` with the page's origin allowed. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { servePage } from "./serve-page.ts";

const port = Number(process.env.PORT) || 4780;
const page = await servePage(`http://127.0.0.1:${port}`, port + 1);
console.log(`The chat is at ${page.url}`);

const dev = ["dev", "examples/chat/app.ts", "--port", String(port), "--origin", page.url, ...process.argv.slice(2)];
const host = spawn(process.execPath, ["--import", "tsx", "cli/main.ts", ...dev], { stdio: "inherit" });
// Ctrl-C reaches the host by itself.
process.on("SIGINT", () => {}).on("SIGTERM", () => host.kill());
[process.exitCode] = await once(host, "exit");
await page.close();
