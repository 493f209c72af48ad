/** The engine in the shape that it has on AWS. */
import { REPLY_GRACE_MS, RETRY_WINDOW_MS } from "../../shared/adapters/aws/lambda-runner.ts";
import { tieredWaker } from "../../shared/adapters/aws/tiered-waker.ts";
import { LIST_LAG_MS } from "../../shared/adapters/dynamo/table.ts";
import { LONGEST_TAIL_BYTES } from "../../shared/engine/journal/tail.ts";
import { createNodeHost } from "../../shared/engine/node/node-host.ts";
import { runRemotely } from "../../shared/engine/node/remote-attempt.ts";
import { pause } from "../../shared/engine/ports/clock.ts";
import type { NodeRunner, Task } from "../../shared/engine/ports/runner.ts";
import type { Store } from "../../shared/engine/ports/store.ts";
import type { Wake, Waker } from "../../shared/engine/ports/waker.ts";
import { createEngine, type Engine } from "../../shared/engine/runtime/engine.ts";
import type { TaskResult } from "../../shared/run/model/task-result.ts";
import type { Deployment, Release, Served } from "./deployment.ts";
import { type Account, account, Lambda, Throttled } from "./lambda.ts";
import type { Process } from "./process.ts";
import { Wakes } from "./wakes.ts";
import { type Fault, InjectedError, type World } from "./world.ts";

const API_MS = 29_000;
const SWEEP_EVERY_MS = 60_000;
const NODE_MS = 15 * 60_000;
const SWEEPER_MS = 5 * 60_000;

const overTheWire = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

export class Cloud implements Deployment {
  readonly #api: Lambda<Engine & Served>;
  readonly #dispatcher: Lambda<Engine>;
  readonly #sweeper: Lambda<Engine>;
  readonly #node: Lambda<NodeRunner>;
  readonly #wakes: Wakes;
  #releases = 0;

  constructor(
    private readonly world: World,
    store: Store,
    readonly dispatcherMs: number,
    shared: Account,
    /** Whether the node function can wake a dispatcher, which one in a VPC may not. */
    private readonly detaches = true,
    private readonly carryBytes = LONGEST_TAIL_BYTES,
  ) {
    this.#api = new Lambda(world, store, "api", account());
    this.#sweeper = new Lambda(world, store, "sweeper", account());
    this.#dispatcher = new Lambda(world, store, "dispatcher", shared);
    this.#node = new Lambda(world, store, "node", shared);
    this.#wakes = new Wakes(world, (wake) => this.#dispatch(wake));
    world.clock.after(world.dice.between(1, SWEEP_EVERY_MS), () => this.#sweep());
  }

  request<Result>(send: (served: Served) => Promise<Result>): Promise<Result> {
    return this.#api.invoke(API_MS, send);
  }

  deploy(release: Release, spreadMs: number): void {
    const { world } = this;
    const number = ++this.#releases;
    const engine = (process: Process): Engine & Served => {
      const { store, clock, observer, publisher } = process;
      const app = release(process);
      const waker = this.#waker(process);
      const runner: NodeRunner = {
        run: (task, _, hangUp) => this.#runTask(process, task, hangUp),
        canDetach: () => this.detaches,
        carryBytes: this.carryBytes,
      };
      return {
        app,
        ...createEngine({ app, store, clock, observer, publisher, waker, runner, listLagMs: LIST_LAG_MS }),
      };
    };
    const host = (process: Process): NodeRunner =>
      createNodeHost({ app: release(process), store: process.store, clock: process.clock, observer: process.observer });
    const updates = [this.#api, this.#dispatcher, this.#sweeper].map((lambda) => () => lambda.deploy(engine));
    for (const update of [...updates, () => this.#node.deploy(host)]) {
      if (spreadMs === 0) update();
      else world.spawn(world.dice.span(spreadMs), () => number === this.#releases && update());
    }
  }

  #sweep(): void {
    const { world } = this;
    world.clock.after(SWEEP_EVERY_MS, () => this.#sweep());
    this.#sweeper
      .invoke(SWEEPER_MS, (engine, { clock }) => engine.sweep({ deadline: clock.now() + SWEEPER_MS - 60_000 }))
      .catch((error) => {
        // A write that stalls and then loses its slot ends the pass, and the next one tries again.
        const hasStalled = error.code === "unavailable" && world.counts.stall;
        world.require(error instanceof InjectedError || hasStalled, "no surprise", () => error.stack);
      });
  }

  #waker(process: Process): Waker {
    const through = (send: (wake: Wake) => void): Waker => ({
      wake: (wake) => process.call("wake", async () => send(wake), wake),
    });
    const direct = through((wake) => this.#wakes.invoke(wake));
    return tieredWaker(
      process.clock,
      direct,
      through((wake) => this.#wakes.setTimer(wake)),
    );
  }

  #dispatch(wake: Wake): Promise<void> {
    return this.#dispatcher.invoke(this.dispatcherMs, async (engine, process) => {
      this.world.note(process.name, "dispatches", () => wake);
      await engine
        .serve(wake, process.clock.now() + this.dispatcherMs)
        .finally(this.#mayDie("dispatcherDies", process, 1000));
      this.world.emit("idle", process, engine.operations, wake.runId);
    });
  }

  /** As `lambdaRunner` does: a throttle is tried again for a short while, and any other fault is a crash. */
  async #runTask(caller: Process, task: Task, hangUp?: AbortSignal): Promise<TaskResult> {
    const { world } = this;
    const crashed: TaskResult = { kind: "crashed", message: "The call was cut off." };
    for (let ceiling = 100, giveUpAt = world.now + RETRY_WINDOW_MS; ; ceiling *= 2) {
      if (world.strikes("crashBefore")) caller.crash();
      if (caller.dead || hangUp?.aborted || world.strikes("error")) return crashed;
      const reply = this.#node
        .invoke(NODE_MS, (host, process) => this.#host(host, process, overTheWire(task)))
        .then(overTheWire, (error) => {
          world.require(error instanceof InjectedError, "no surprise", () => error.stack);
          return error instanceof Throttled ? undefined : crashed;
        });
      if (world.strikes("crashAfter")) world.clock.after(world.dice.span(2000), () => caller.crash());
      const patienceMs = world.strikes("lostReply") ? world.dice.span(2000) : task.timeoutMs + REPLY_GRACE_MS;
      const result = await new Promise<TaskResult | undefined>((resolve) => {
        void reply.then(resolve).finally(world.clock.after(patienceMs, () => resolve(crashed)));
        hangUp?.addEventListener("abort", () => resolve(crashed));
      });
      if (result) return result;
      const delay = world.dice.between(ceiling / 2, ceiling);
      if (world.now + delay > giveUpAt) return { kind: "not_started", reason: "throttled" };
      await pause(caller.clock, delay);
    }
  }

  /** Returns what spares the process, if it is still alive. */
  #mayDie(fault: Fault, process: Process, withinMs: number): () => void {
    const { world } = this;
    return world.strikes(fault) ? process.clock.after(world.dice.span(withinMs), () => process.crash()) : () => {};
  }

  #host(host: NodeRunner, process: Process, task: Task): Promise<TaskResult> {
    const { store, clock, observer } = process;
    const spare = this.#mayDie("nodeDies", process, 20_000);
    // The worker of a node that ignores its signal is terminated.
    const inWorker = (signal: AbortSignal): Promise<TaskResult> =>
      new Promise((resolve, reject) => {
        let cancel: (() => void) | undefined;
        const terminateSoon = (): void => {
          cancel = clock.after(1000, () => process.crash());
        };
        signal.addEventListener("abort", terminateSoon);
        void host
          .run(task, signal)
          .then(resolve, reject)
          .finally(() => {
            signal.removeEventListener("abort", terminateSoon);
            cancel?.();
          });
      });
    return runRemotely({ store, clock, observer, waker: this.#waker(process) }, task, inWorker).finally(spare);
  }
}
