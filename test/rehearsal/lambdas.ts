import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Deployed, type Loose, REGION } from "../cdk/template.ts";

const RUNTIME = fileURLToPath(new URL("runtime.mjs", import.meta.url));
const PAYLOAD_BYTES = 6 * 1024 * 1024;

export interface Reply {
  result?: Loose;
  error?: { errorType: string; errorMessage: string };
}

/** One function of the template. Each of its instances is a process, which is frozen between invocations. */
export class Lambda {
  readonly output: string[] = [];
  readonly invocations: { event: Loose; reply?: Reply }[] = [];
  /** In place of the template's timeout, for the next invocations. */
  readonly timeouts: number[] = [];
  /** How many times each asynchronous event is delivered. With none, it is put in `lost`. */
  copies = 1;
  readonly lost: Loose[] = [];
  readonly #idle: ChildProcess[] = [];
  readonly #busy = new Set<ChildProcess>();

  constructor(
    readonly resource: Loose,
    private readonly site: { template: Deployed; endpoint: string; clock: { skewMs: number } },
  ) {}

  get busy() {
    return this.#busy.size;
  }

  /** As on Lambda, a caller that hangs up stops nothing. */
  async invoke(event: unknown, _hangUp?: AbortSignal): Promise<Reply> {
    const invocation = { event, reply: undefined as Reply | undefined };
    this.invocations.push(invocation);
    const child = this.#idle.pop() ?? this.#start();
    this.#busy.add(child);
    child.kill("SIGCONT");
    const timeoutMs = this.timeouts.shift() ?? this.resource.Timeout * 1000;
    const timer = setTimeout(() => child.kill("SIGKILL"), timeoutMs);
    child.send({ event, timeoutMs, skewMs: this.site.clock.skewMs });
    const over = new AbortController();
    const reply: Reply | undefined = await Promise.race([
      Promise.all([once(child, "message", over), once(child, "printed", over)]).then(([[message]]) => message),
      once(child, "exit", over).then(() => undefined),
    ]);
    over.abort();
    clearTimeout(timer);
    this.#busy.delete(child);
    if (reply && child.kill("SIGSTOP")) this.#idle.push(child);
    const isTooLarge = Buffer.byteLength(JSON.stringify(reply ?? "")) > PAYLOAD_BYTES;
    const errorType = isTooLarge ? "Function.ResponseSizeTooLarge" : "Runtime.ExitError";
    invocation.reply = reply && !isTooLarge ? reply : { error: { errorType, errorMessage: "No result." } };
    return invocation.reply;
  }

  enqueue(event: unknown) {
    if (this.copies === 0) this.lost.push(event);
    for (let copy = 0; copy < this.copies; copy++) void this.invoke(event);
  }

  /** Shows the invocations in progress that the clock has moved. */
  catchUp() {
    for (const child of this.#busy) child.send({ skewMs: this.site.clock.skewMs });
  }

  /** Kills every instance, so the next invocation is cold. */
  async kill() {
    const children = [...this.#idle.splice(0), ...this.#busy];
    await Promise.all(children.filter((child) => child.kill("SIGKILL")).map((child) => once(child, "exit")));
  }

  /** The sum of what it has published under a metric's name. */
  metric(name: string): number {
    return this.metricLines().reduce((sum, line) => [line[name] ?? 0].flat().reduce((a, b) => a + b, sum), 0);
  }

  metricLines(): Loose[] {
    return this.output.filter((line) => line.includes('"_aws"')).map((line) => JSON.parse(line));
  }

  get environment() {
    const { id, Handler, Environment } = this.resource;
    return {
      ...Environment.Variables,
      _HANDLER: Handler,
      AWS_LAMBDA_FUNCTION_NAME: id,
      AWS_REGION: REGION,
      // The stubs tell callers apart by this.
      AWS_ACCESS_KEY_ID: id,
      AWS_SECRET_ACCESS_KEY: "test",
      AWS_ENDPOINT_URL: this.site.endpoint,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    };
  }

  #start() {
    const cwd = this.site.template.folderOf(this.resource);
    const child = fork(RUNTIME, { cwd, env: this.environment, execArgv: [], silent: true });
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) =>
        line === `END ${child.pid}` ? child.emit("printed") : this.output.push(line),
      );
    }
    return child;
  }
}
