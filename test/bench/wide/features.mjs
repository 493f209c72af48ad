/**
 * Each feature runs at its usual `size` and at ten times that. `time` is for work that grows with the size, `flat` for
 * work that does not, and `cli` times a command where the venue has one. A feature may name the only `venues` that it runs in.
 */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pMap from "p-map";
import { pathOf, percentile, scratchFolder } from "../rig.mjs";
import { BILLED } from "./billed.mjs";
import { FINDING } from "./finding.mjs";
import { APPROVER, now } from "./graphs.mjs";
import { TOGETHER } from "./together.mjs";

const range = (n) => Array.from({ length: n }, (_, index) => index);
const counted = (run, n) => assert.equal(run.state.count, n, JSON.stringify(run.error));
const answer = (caller, { id, interrupts }) => caller.resume(id, { interruptId: interrupts[0].id, value: true });
const over = (n) => ({ input: { items: range(n) } });

async function count(iterable, wanted = () => true) {
  let total = 0;
  for await (const item of iterable) if (wanted(item)) total++;
  return total;
}

async function countPages(read, key) {
  let total = 0;
  for (let page = {}; total === 0 || page.cursor; total += page[key].length) {
    page = await read({ cursor: page.cursor, limit: 1000 });
    assert.ok(page[key].length > 0 || total > 0);
  }
  return total;
}

function specOf(n) {
  const names = range(n).map((index) => `n${index}`);
  return {
    id: `spec-${n}`,
    schema: [{ key: "count", type: "integer", reducer: "sum", default: 0 }],
    nodes: names.map((name) => ({ name, kind: "action", ref: "add" })),
    edges: ["start", ...names].map((from, index) => ({ kind: "fixed", from, to: names[index] ?? "end" })),
  };
}

async function redeploy(venue) {
  await venue.close();
  await venue.open(true);
}

export const FEATURES = {
  runs: {
    size: 50,
    unit: "runs",
    async measure({ caller }, n, { time }) {
      await time("start all at once", () => pMap(range(n), async () => counted(await caller.run("loop"), 1)));
    },
  },
  history: {
    size: 200,
    unit: "steps",
    async measure({ caller }, n, { time, flat, cli }) {
      const run = await time("run a loop", () => caller.run("loop", { input: { n } }));
      counted(run, n);
      assert.ok((await time("page all events", () => caller.history(run.id))).length > n);
      counted(await time("state at the middle step", () => caller.stateAt(run.id, n / 2)), n / 2);
      counted(await time("fork near the end", () => caller.fork(run.id, { step: n - 1 })), n);
      counted(await flat("get", () => caller.get(run.id)), n);
      await cli("events", "events", run.id);
      await cli("show --step", "show", run.id, "--step", `${n / 2}`);
      await cli("fork", "fork", run.id, "--step", `${n - 1}`);
      await cli("run", "run", "loop", "--input", JSON.stringify({ n }));
      await time("delete", () => caller.delete(run.id));
    },
  },
  resume: {
    size: 100,
    unit: "messages of 1 KB",
    async measure(venue, n, { time, report, cli }) {
      let run = await venue.caller.run("chat", { input: { n } });
      const delays = [];
      while (delays.length < 200) {
        const began = now();
        run = await answer(venue.caller, run);
        delays.push(run.state.startedAt - began);
      }
      assert.ok(Math.min(...delays) > 0);
      report("to the next node, p50", percentile(delays, 0.5), 1);
      report("to the next node, p99", percentile(delays, 0.99), 1);
      await redeploy(venue);
      run = await time("adopt a migration", () => answer(venue.caller, run));
      assert.equal(run.state.messages.length, n);
      assert.ok((await venue.caller.history(run.id)).some(({ type }) => type === "graph_adopted"));
      await cli("resume", "resume", run.id, "--value", "true");
    },
  },
  map: {
    size: 1000,
    unit: "branches",
    async measure({ caller }, n, { time, cli }) {
      const run = await time("all instant", () => caller.run("map", over(n)));
      counted(run, n);
      await time("page all events", () => caller.history(run.id));
      await cli("events", "events", run.id);
    },
  },
  "map-paused": {
    size: 1000,
    unit: "branches",
    async measure(venue, n, { time, cli }) {
      const run = await time("pause all", () => venue.caller.run("map-paused", over(n)));
      assert.equal(run.interrupts.length, n);
      const next = await time("answer one, and list the rest", () => answer(venue.caller, run));
      await cli("show", "show", run.id);
      await redeploy(venue);
      assert.equal((await time("adopt a migration", () => answer(venue.caller, next))).interrupts.length, n - 2);
      assert.equal((await time("cancel", () => venue.caller.cancel(run.id))).status, "cancelled");
    },
  },
  "map-sleeping": {
    size: 1000,
    unit: "branches",
    async measure({ caller }, n, { time }) {
      assert.equal((await time("all sleep", () => caller.run("map-sleeping", over(n)))).status, "sleeping");
    },
  },
  subgraphs: {
    size: 1,
    unit: "level",
    async measure({ caller }, depth, { flat }) {
      counted(await flat("200 steps at the bottom", () => caller.run(`nested-${depth}`, { input: { n: 200 } })), 200);
    },
  },
  spec: {
    size: 1000,
    unit: "nodes",
    async measure({ caller }, n, { time, flat, cli }) {
      const [spec, file] = [specOf(n), join(scratchFolder(), "spec.json")];
      await time("submit", () => caller.submitGraph(spec));
      counted(await flat("its first 100 steps", () => caller.run(spec.id, { limits: { maxSteps: 100 } })), 100);
      writeFileSync(file, JSON.stringify(spec));
      await cli("validate", "validate", file);
      await cli("graph", "graph", file);
    },
  },
  signals: {
    size: 50,
    unit: "signals",
    async measure({ caller }, n, { time }) {
      const { id } = await caller.run("mail", { input: { n } });
      await time("send early", () =>
        pMap(range(n), (value) => caller.signal(id, "letter", { value }), { concurrency: 1 }),
      );
      counted(await time("take all", () => caller.signal(id, "go").then(() => caller.wait(id))), n);
    },
  },
  retries: {
    size: 10,
    unit: "attempts",
    async measure({ caller }, n, { time }) {
      await time("one step", async () => {
        const { id } = await caller.start("retry", { input: { n } });
        await count(caller.stream(id));
        counted(await caller.get(id), n);
      });
    },
  },
  emit: {
    size: 5000,
    unit: "chunks",
    async measure({ caller }, n, { time, cli }) {
      const { id } = await time("emit", () => caller.run("talk", { input: { n } }));
      assert.equal(await time("read back", () => count(caller.stream(id), ({ type }) => type === "chunk")), n);
      await cli("events --follow", "events", id, "--follow");
    },
  },
  readers: {
    size: 20,
    unit: "readers",
    async measure({ caller }, n, { time }) {
      const { id } = await caller.start("loop", { input: { n: 100 } });
      const read = () => count(caller.stream(id), ({ type }) => type === "node_completed");
      assert.deepEqual(await time("follow 100 steps", () => pMap(range(n), read)), Array(n).fill(100));
    },
  },
  stored: {
    size: 1000,
    unit: "waiting runs",
    async measure(venue, n, { time, flat, cli }) {
      await venue.close();
      await venue.seed((runtime) =>
        pMap(range(n), () => runtime.run("review"), { concurrency: 16 }).then(runtime.close),
      );
      await (venue.command ? flat("start dev", () => venue.open()) : venue.open());
      const { caller } = venue;
      await flat("list a page", () => caller.list());
      await flat("an approver's inbox, a page", () => caller.inbox({ approver: APPROVER }));
      assert.equal(
        await time("list all", () => countPages((page) => caller.list({ ...page, graph: "review" }), "runs")),
        n,
      );
      await cli("runs --all", "runs", "--all");
      await cli("check", "check", pathOf("wide/changed-app.mjs"));
    },
  },
  ...FINDING,
  ...TOGETHER,
  ...BILLED,
  "start-up": {
    size: 0,
    async measure(venue, _, { flat, cli }) {
      if (!venue.command) return;
      await venue.close();
      await flat("dev, with no runs", () => venue.open());
      await cli("--version", "--version");
      await cli("runs", "runs");
    },
  },
};
