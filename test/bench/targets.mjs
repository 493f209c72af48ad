/** Milepost beside LangGraph.js and beside a bare conditional write, in one run. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { createRuntime, dynamoStore, memoryStore } from "milepost";
import { createClient } from "milepost/client";
import app from "./app.mjs";
import { importTimes } from "./bundle-import.mjs";
import { createPeerTables, peer } from "./peer/workloads.mjs";
import { compare, HARDWARE, localHost, meteredDynamo, pathOf, printTable } from "./rig.mjs";

const { meter, clientConfig } = await meteredDynamo();
const onDynamo = (options) =>
  createRuntime({ ...app, store: dynamoStore({ table: "bench", clientConfig, ...options }), sweepMs: Infinity });

/** The same calls serve the library and the HTTP client. */
function milepost(caller, suffix) {
  const run = (graph, input) => caller.run(graph + suffix, { input });
  return {
    loop: async (n) => assert.equal((await run("loop", { n })).state.count, n),
    async agent(n) {
      const { id, state } = await run("agent", { n });
      assert.equal(state.messages.length, n);
      return id;
    },
    async approval() {
      const { id, interrupts } = await run("approval");
      await caller.resume(id, { interruptId: interrupts[0].id, value: "yes" });
      assert.equal((await caller.wait(id)).state.count, 6);
    },
    fanout: async (n) => assert.equal((await run("fanout", { items: Array(n).fill(0) })).state.total, n),
    /** The time of the last 100 steps over that of the first 100. */
    async slowdown(n) {
      const events = await caller.history(await this.agent(n));
      const times = events.filter(({ type }) => type === "node_completed").map(({ at }) => Date.parse(at));
      return (times.at(-1) - times.at(-101)) / (times[100] - times[0]);
    },
  };
}

const dynamo = new DynamoDBClient(clientConfig);
async function floor(n) {
  const pk = { S: randomUUID() };
  for (let seq = 0; seq < n; seq++) {
    const Item = { pk, sk: { S: String(seq) }, b: { S: "x".repeat(150) } };
    await dynamo.send(
      new PutItemCommand({ TableName: "bench", Item, ConditionExpression: "attribute_not_exists(pk)" }),
    );
  }
}

const runtime = onDynamo({ createTable: true });
const library = milepost(runtime, "-inline");
await library.loop(1);
await createPeerTables(clientConfig);
const langgraph = peer(clientConfig);
const targets = [["Work", "Target", "Measured", "Met"]];
const atMost = (work, limit, value) => targets.push([work, `at most ${limit}`, value, value <= limit ? "yes" : "NO"]);
const atLeast = (work, limit, value) => targets.push([work, `at least ${limit}`, value, value >= limit ? "yes" : "NO"]);
const figures = [["Work", "Engine", "Requests", "Write units", "Read units", "ms"]];

async function measure(work, contenders, rounds) {
  const results = await compare(meter, Object.values(contenders), rounds);
  for (const [index, name] of Object.keys(contenders).entries()) {
    const { requests, writeUnits, readUnits, ms } = results[index];
    figures.push([work, name, requests, writeUnits, readUnits, ms]);
  }
  return results;
}

const pair = (work, n, rest) => ({
  Milepost: () => library[work](n),
  "LangGraph.js": () => langgraph[work](n),
  ...rest,
});

const [loop, , bare] = await measure("loop, 200 steps", pair("loop", 200, { "bare writes": () => floor(200) }), 5);
atMost("loop: write units per step", 1.15, loop.writeUnits / 200);
atMost("loop: requests per step", 1.15, loop.requests / 200);
atMost("inline step ÷ one bare conditional write", 1.2, loop.ms / bare.ms);
const [agent, peerAgent] = await measure("agent, 300 steps", pair("agent", 300));
atMost("agent: write units per step", 2.5, agent.writeUnits / 300);
atLeast("agent, inline: speed ÷ LangGraph.js's", 1.5, peerAgent.ms / agent.ms);
const [approval] = await measure("approval", pair("approval"));
atMost("approval: write units", 14, approval.writeUnits);
const [fanout] = await measure("map of 100", pair("fanout", 100));
atMost("map: write units per branch", 0.5, fanout.writeUnits / 100);

const [ours, theirs] = [await library.agent(150), await langgraph.agent(150)];
const [load] = await measure("cold read, 150 messages", {
  Milepost: async () => assert.equal((await onDynamo().get(ours)).state.messages.length, 150),
  "LangGraph.js": () => peer(clientConfig).load(theirs, 150),
});
atMost("cold read of 150 messages: requests", 2, load.requests);
atMost("agent, 2,000 steps, inline: last 100 ÷ first 100", 1.5, await library.slowdown(2000));

await runtime.run("approval-inline");
meter.reset();
await delay(3000);
atMost("a paused run: requests in 3 s", 0, meter.stats().requests);

const inMemory = milepost(createRuntime({ ...app, store: memoryStore() }), "-inline");
const memoryPeer = peer();
const [alone, peerAlone] = await measure(
  "loop, 1,000 steps, in memory",
  { Milepost: () => inMemory.loop(1000), "LangGraph.js": () => memoryPeer.loop(1000) },
  7,
);
atLeast("engine alone: speed ÷ LangGraph.js's", 10, peerAlone.ms / alone.ms);

const imports = importTimes();
for (const [name, ms] of Object.entries(imports)) figures.push(["import in a fresh process", name, "", "", "", ms]);
atMost(
  "importing the dispatcher ÷ its SDK clients and zod",
  1.25,
  imports.dispatcher / imports["its four SDK clients and zod"],
);

// The host's sweeper adds four reads every 10 s to these counts.
const host = await localHost(pathOf("app.mjs"), "--dynamodb", meter.url);
const hosted = milepost(createClient({ url: host.url }), "");
const overHttp = async (title, work, n) => (await measure(title, { "Milepost, hosted": () => hosted[work](n) }))[0];
const hostedLoop = await overHttp("loop, 200 steps", "loop", 200);
atMost("hosted loop: write units per step", 1.15, hostedLoop.writeUnits / 200);
atMost("hosted loop: requests per step", 1.15, hostedLoop.requests / 200);
atMost("hosted agent: write units per step", 2.5, (await overHttp("agent, 300 steps", "agent", 300)).writeUnits / 300);
atMost("hosted approval: write units", 14, (await overHttp("approval", "approval")).writeUnits);
atMost("hosted map: write units per branch", 0.5, (await overHttp("map of 100", "fanout", 100)).writeUnits / 100);
atMost("agent, 2,000 steps, node function: last 100 ÷ first 100", 1.5, await hosted.slowdown(2000));

console.log(HARDWARE);
printTable("Targets", targets);
printTable("Side by side", figures);
process.exit(targets.some((row) => row[3] === "NO") ? 1 : 0);
