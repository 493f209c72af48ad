/** The workloads on LangGraph.js, storing each step before the next. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { Annotation, Command, END, interrupt, MemorySaver, Send, START, StateGraph } from "@langchain/langgraph";
import { MESSAGES } from "../messages.mjs";

// Its ES module build does not load.
const { DynamoDBSaver } = createRequire(import.meta.url)("@rwai/langgraphjs-checkpoint-dynamodb");

const TABLES = {
  checkpoints: ["thread_id", "checkpoint_id"],
  writes: ["thread_id_checkpoint_id_checkpoint_ns", "task_id_idx"],
};

export async function createPeerTables(clientConfig) {
  for (const [TableName, keys] of Object.entries(TABLES)) {
    await new DynamoDBClient(clientConfig).send(
      new CreateTableCommand({
        TableName,
        BillingMode: "PAY_PER_REQUEST",
        AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
        KeySchema: keys.map((AttributeName, index) => ({ AttributeName, KeyType: index ? "RANGE" : "HASH" })),
      }),
    );
  }
}

const list = () => Annotation({ reducer: (a, b) => a.concat(b), default: () => [] });
const count = () => Annotation({ reducer: (a, b) => a + b, default: () => 0 });
const thread = () => ({ configurable: { thread_id: randomUUID() }, durability: "sync", recursionLimit: 1e6 });

/** With no `clientConfig`, it uses the memory saver. */
export function peer(clientConfig) {
  const checkpointer = clientConfig
    ? new DynamoDBSaver({ clientConfig, checkpointsTableName: "checkpoints", writesTableName: "writes" })
    : new MemorySaver();
  const looping = (fields, step) =>
    new StateGraph(Annotation.Root({ n: Annotation(), count: count(), ...fields }))
      .addNode("step", step)
      .addEdge(START, "step")
      .addConditionalEdges("step", (state) => (state.count < state.n ? "step" : END))
      .compile({ checkpointer });
  const loop = looping({}, () => ({ count: 1 }));
  const agent = looping({ messages: list() }, (state) => ({ count: 1, messages: [MESSAGES[state.count]] }));
  const approval = new StateGraph(Annotation.Root({ count: count() }))
    .addSequence([..."abcdef"].map((name) => [name, () => ({ count: name !== "d" || interrupt("approve?") ? 1 : 0 })]))
    .addEdge(START, "a")
    .compile({ checkpointer });
  const fanout = new StateGraph(Annotation.Root({ n: Annotation(), results: list(), total: Annotation() }))
    .addNode("first", () => ({}))
    .addNode("each", ({ index }) => ({ results: [index] }))
    .addNode("join", ({ results }) => ({ total: results.length }))
    .addEdge(START, "first")
    .addConditionalEdges("first", ({ n }) => Array.from({ length: n }, (_, index) => new Send("each", { index })))
    .addEdge("each", "join")
    .compile({ checkpointer });
  return {
    loop: async (n) => assert.equal((await loop.invoke({ n }, thread())).count, n),
    async agent(n) {
      const config = thread();
      assert.equal((await agent.invoke({ n }, config)).messages.length, n);
      return config;
    },
    async approval() {
      const config = thread();
      await approval.invoke({}, config);
      assert.equal((await approval.invoke(new Command({ resume: "yes" }), config)).count, 6);
    },
    fanout: async (n) => assert.equal((await fanout.invoke({ n }, thread())).total, n),
    load: async (config, n) => assert.equal((await agent.getState(config)).values.messages.length, n),
  };
}
