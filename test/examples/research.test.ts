import { createRuntime, memoryStore } from "milepost";
import { expect, onTestFinished, test } from "vitest";
import { type ResearchOptions, researchAgent } from "../../examples/research/graph.ts";
import { scriptedModel, scriptedTools } from "../../examples/research/scripted.ts";

async function research(options: Partial<ResearchOptions> = {}) {
  const graph = researchAgent({ model: scriptedModel, tools: scriptedTools, ...options });
  const runtime = createRuntime({ graphs: [graph], store: memoryStore() });
  onTestFinished(runtime.close);
  return { runtime, run: await runtime.run("research", { input: { question: "How far apart?" } }) };
}

test("it revises after a critique, streams each draft and waits for approval", async () => {
  const { runtime, run } = await research();
  expect(run).toMatchObject({ next: ["review"], state: { rounds: 2, findings: { length: 3 }, objection: "" } });
  expect(run.state.report).toMatch(/^\[Scripted\].*1,480 metres/);
  const done = await runtime.resume(run.id, { interruptId: run.interrupts[0].id, value: true });
  expect(done).toMatchObject({ status: "completed", state: { accepted: true } });
  const drafts = new Map<number, string>();
  for await (const event of runtime.stream(run.id))
    if (event.type === "chunk") drafts.set(event.step, (drafts.get(event.step) ?? "") + event.chunk);
  expect([...drafts.values()]).toEqual([expect.not.stringContaining("metres"), run.state.report]);
});

test("it pauses at its budget until a person raises it", async () => {
  const { runtime, run } = await research({ budget: 40 });
  expect(run).toMatchObject({ interrupts: [{ kind: "budget" }], state: { rounds: 0 } });
  const raised = await runtime.resume(run.id, { interruptId: run.interrupts[0].id, value: 10_000 });
  expect(raised.interrupts).toMatchObject([{ kind: "approval" }]);
});

test("tools run at once, and a broken tool, an invented one and an endless critic do not stop it", async () => {
  let release = (_: string) => {};
  const released = new Promise<string>((resolve) => {
    release = resolve;
  });
  const lines = { plan: "Sure!\r\n1. slow: a\r\n- broken: b\r\nconstructor: c", write: "Draft", critique: "Not OK" };
  const { run } = await research({
    model: async ({ task }) => ({ text: lines[task], tokens: 1 }),
    tools: {
      slow: { description: "", run: () => released },
      broken: { description: "", run: async () => Promise.reject(release("found") ?? new Error("down")) },
    },
  });
  expect(run).toMatchObject({ next: ["review"], state: { rounds: 3, tokens: 9, objection: "Not OK" } });
  expect(run.state.findings.slice(0, 2)).toEqual(["slow(a): found", "broken(b): The tool failed. Error: down"]);
  expect(run.state.findings).toHaveLength(6);
});
