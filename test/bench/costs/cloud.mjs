/** The engine wired as on AWS, with every billed call counted. Time is simulated, so the counts are the same anywhere. */
import { dynamoStore, memoryStore } from "milepost";
import { powertoolsObserver } from "../../../dist/shared/adapters/aws/powertools-observer.js";
import { tieredWaker } from "../../../dist/shared/adapters/aws/tiered-waker.js";
import { LIST_LAG_MS } from "../../../dist/shared/adapters/dynamo/table.js";
import { mapValues } from "../../../dist/shared/base/map-values.js";
import { createDispatching } from "../../../dist/shared/engine/dispatch/active-dispatchers.js";
import { createContext } from "../../../dist/shared/engine/journal/context.js";
import { LONGEST_TAIL_BYTES } from "../../../dist/shared/engine/journal/tail.js";
import { createNodeHost } from "../../../dist/shared/engine/node/node-host.js";
import { runRemotely } from "../../../dist/shared/engine/node/remote-attempt.js";
import { createOperations } from "../../../dist/shared/engine/operations/index.js";
import { pause } from "../../../dist/shared/engine/ports/clock.js";
import { sweep } from "../../../dist/shared/engine/sweep/sweeper.js";
import { quiet } from "../../../dist/shared/testing/fake-clock.js";
import { CallChain } from "./call-chain.mjs";
import { ASSUMED } from "./prices.mjs";
import { indexCountingClient } from "./table.mjs";

const INSTANCES = 50;
const SWEEP_EVERY_MS = 60_000;

/** The real observer, with what it would print going to `count`. */
function countingObserver(count) {
  const observer = powertoolsObserver({ service: "dispatcher", deployment: "Shop-Workflows-1A2B3C4D" });
  const counting =
    (method) =>
    (...args) => {
      const writes = [process.stdout.write, process.stderr.write];
      process.stdout.write = (line) => count("logBytes", Buffer.byteLength(line) + ASSUMED.logEventBytes);
      process.stderr.write = (line) => count("faults") && process.stdout.write(line);
      method(...args);
      [process.stdout.write, process.stderr.write] = writes;
    };
  return Object.fromEntries(Object.entries(observer).map(([name, method]) => [name, counting(method)]));
}

/** With no `dynamo`, the table is in memory and as slow as ever, and its units are not counted. */
export function createCloud({ app, clock, dynamo, deployment }) {
  let counts = {};
  const count = (name, amount = 1) => (counts[name] = (counts[name] ?? 0) + amount);
  const requests = new Set();
  const invocations = new Set();
  const chain = new CallChain();
  const observer = countingObserver(count);
  const table = dynamo && indexCountingClient(dynamo, count);
  async function send(command) {
    const request = table.send(command);
    requests.add(request);
    await request.catch(() => {});
    requests.delete(request);
    await pause(clock, ASSUMED.tableMs);
    return request;
  }
  // S3 has no price here, so the workload must not reach it.
  const blobs = { put: () => count("s3Requests"), get: () => count("s3Requests") };

  const inMemory = memoryStore();
  function storeOf(calls) {
    if (dynamo) {
      return dynamoStore({ table: "bench", client: { send: (command) => calls.make(() => send(command)) }, blobs });
    }
    const slowly = (result) => (result.finally ? result.finally(() => pause(clock, ASSUMED.tableMs)) : result);
    return mapValues(inMemory, (port) =>
      mapValues(
        port,
        (method) =>
          (...args) =>
            slowly(method(...args)),
      ),
    );
  }

  /** Lambda has no affinity, so each call lands on any of a function's warm instances that is free. */
  function lambda(kind, create, instances = INSTANCES) {
    const { gigabytes, logsInvocations } = deployment.functionOf(kind);
    function startInstance() {
      const calls = chain.process();
      const store = storeOf(calls);
      return { calls, instance: create({ app, store, clock, observer }, calls) };
    }
    const free = Array.from({ length: instances }, startInstance);
    async function invoke(after, handle) {
      if (free.length === 0) free.push(startInstance());
      const [taken] = free.splice(Number.parseInt(clock.randomId().slice(0, 8), 16) % free.length, 1);
      const began = clock.now();
      taken.calls.begin(after);
      const result = await handle(taken.instance, taken.calls);
      observer.flush();
      free.push(taken);
      // Lambda shares out CPU by memory.
      const ms = clock.now() - began + ASSUMED.handlerMs / Math.min(1, gigabytes);
      count(`${kind}Calls`);
      count(`${kind}Ms`, ms);
      count(`${kind}GbSeconds`, (ms / 1000) * gigabytes);
      if (logsInvocations) count("logBytes", ASSUMED.invocationLogBytes);
      return result;
    }
    return (after, handle) => {
      const ended = invoke(after, handle).finally(() => invocations.delete(ended));
      invocations.add(ended);
      return ended;
    };
  }

  const serviceCall = (calls, then) => calls.make((depth) => pause(clock, ASSUMED.serviceMs).then(() => then(depth)));
  function dispatch(wake, after) {
    const deadline = clock.now() + deployment.functionOf("dispatcher").timeoutMs;
    void dispatcher(after, ({ serve }) => serve(wake, deadline));
  }
  function setTimer({ runId, at }) {
    count("executions");
    count("transitions", Object.keys(deployment.definition.States).length + ASSUMED.transitionsPerExecution);
    clock.after(at - clock.now(), () => dispatch({ runId }, 0));
  }
  const wakerOf = (calls) =>
    tieredWaker(
      clock,
      { wake: (wake) => serviceCall(calls, (depth) => dispatch(wake, depth)) },
      { wake: (wake) => serviceCall(calls, () => setTimer(wake)) },
    );
  const contextOf = (basics, calls, more) =>
    createContext({
      ...basics,
      listLagMs: LIST_LAG_MS,
      waker: wakerOf(calls),
      publisher: { publish: (milestones) => serviceCall(calls, () => count("events", milestones.length)) },
      ...more,
    });

  const node = lambda("node", (basics, calls) => ({
    host: createNodeHost(basics),
    context: { ...basics, waker: wakerOf(calls) },
  }));
  function runnerOf(calls) {
    let isConnected = false;
    async function invoke(task, depth) {
      const json = JSON.stringify(task);
      const payloadMs = (Buffer.byteLength(json) / 2 ** 20) * ASSUMED.payloadMsPerMegabyte;
      await pause(clock, ASSUMED.serviceMs + payloadMs + (isConnected ? 0 : ASSUMED.connectMs));
      isConnected = true;
      return node(depth, async ({ host, context }, own) => {
        await pause(clock, payloadMs);
        const sent = JSON.parse(json);
        return runRemotely(context, sent, (signal) => chain.inNode(own, () => host.run(sent, signal)));
      });
    }
    const run = (task, _signal, hangUp) =>
      new Promise((resolve, reject) => {
        calls.make((depth) => invoke(task, depth)).then(resolve, reject);
        hangUp?.addEventListener("abort", () => {
          isConnected = false;
          resolve({ kind: "crashed", message: "Hung up." });
        });
      });
    return { run, canDetach: () => true, carryBytes: LONGEST_TAIL_BYTES };
  }
  const dispatcher = lambda("dispatcher", (basics, calls) =>
    createDispatching(contextOf(basics, calls, { runner: runnerOf(calls) })),
  );
  const api = lambda("api", (basics, calls) => createOperations(contextOf(basics, calls)));
  // One call a minute keeps no more than two warm.
  const sweeper = lambda("sweeper", contextOf, 2);

  /** Moves the clock on whenever no real request is open, until no function is running. */
  async function simulate(work) {
    for (await quiet(); invocations.size > 0; await quiet()) {
      if (requests.size > 0) await Promise.allSettled(requests);
      else if (clock.nextAt < Infinity) clock.tick(Infinity);
    }
    return work;
  }

  const sweepOnce = () => sweeper(0, (context) => sweep(context));
  function keepSweeping() {
    void sweepOnce();
    clock.after(SWEEP_EVERY_MS, keepSweeping);
  }
  clock.after(SWEEP_EVERY_MS, keepSweeping);

  return {
    chain,
    /** One API request, and all that follows from it. */
    request(operation) {
      count("logBytes", ASSUMED.accessLogBytes);
      return simulate(api(0, operation));
    },
    sweep: () => simulate(sweepOnce()),
    /** What was counted since the last call. */
    take() {
      const { writeUnits, readUnits } = dynamo?.meter.stats() ?? {};
      const taken = { ...counts, writeUnits, readUnits };
      counts = {};
      dynamo?.meter.reset();
      return taken;
    },
  };
}
