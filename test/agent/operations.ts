/** What operators, deploys and a bad network do to a chat. */
import { tool } from "ai";
import { append, defineApp, defineGraph } from "milepost";
import { agentContext, defineAgent, transcriptOf } from "milepost/ai";
import { chatTransport } from "milepost/ai/client";
import { createTestRuntime } from "milepost/testing";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { call, lines, never, rig, scripted, until } from "./rig.ts";

const inputSchema = z.object({});
const look = tool({ inputSchema, execute: () => "seen" });
const once = ({ round }) => (round === 1 ? { id: "m", parts: [{ type: "text", text: "Hi" }] } : undefined);

describe("operations", () => {
  test("a fork from within a turn can be followed and stopped, and keeps its text", async () => {
    const model = scripted(["One"], [call("look")], ["Two"], [call("look")], ["Forked", never()]);
    const { say, staff, run } = await rig({ model, tools: { look } });
    for (const text of "AB") await say(text);
    const { id } = await run();
    const opened = (await staff.history(id)).findLast(({ type, node }) => type === "node_completed" && node === "open");
    const { id: forkId } = await staff.fork(id, { step: opened.step, wait: false });
    const transport = chatTransport({ client: staff, graph: "support" });
    await until(() => expect(model.prompts).toHaveLength(5));
    let text = "";
    for await (const { delta } of await transport.reconnectToStream({ chatId: forkId })) {
      text += delta ?? "";
      if (delta) await transport.stop(forkId);
    }
    expect([text, lines(await transport.messages(forkId)).at(-1)]).toEqual([
      "Forked",
      "assistant: look:output-available | Forked",
    ]);
  });

  test("a fork from after an approval keeps the text of a Stop", async () => {
    const model = scripted([call("pay")], ["Paid"], ["Forked", never()]);
    const pay = tool({ inputSchema, needsApproval: true, execute: () => 1 });
    const { say, chat, approvals, shown, staff, run } = await rig({ model, tools: { pay } });
    await say("A");
    await chat.addToolApprovalResponse({ id: approvals()[0], approved: true });
    await until(() => expect(shown()[1]).toContain("Paid"));
    const { id } = await run();
    const decided = (await staff.history(id)).findLast(
      ({ type, node }) => type === "node_completed" && node === "decide",
    );
    const { id: forkId } = await staff.fork(id, { step: decided.step, wait: false });
    const transport = chatTransport({ client: staff, graph: "support" });
    await until(() => expect(model.prompts).toHaveLength(3));
    for await (const { delta } of await transport.reconnectToStream({ chatId: forkId }))
      if (delta) await transport.stop(forkId);
    expect(lines(await transport.messages(forkId)).at(-1)).toBe("assistant: pay:output-available | Forked");
  });

  test("a chat that passed its budget in a turn goes on after a redrive", async () => {
    const model = scripted([call("look")], ["Done"]);
    const before = await rig({ model, tools: { look }, budgets: [{ field: "tokens", max: 5 }] });
    await before.say("Hi");
    await before.host.close();
    const { staff, run, stored } = await rig({ model, tools: { look } }, { store: before.store });
    await staff.redrive((await run()).id);
    await until(async () => expect(await stored()).toEqual(["user: Hi", "assistant: look:output-available | Done"]));
  });

  test("every write whose reply is lost counts once", async () => {
    const sent = new Set();
    async function lossy(url, init) {
      const response = await fetch(url, init);
      const key = `${url} ${init.body}`;
      if (init.method === "GET" || !response.ok || sent.has(key)) return response;
      sent.add(key);
      throw new TypeError("fetch failed");
    }
    let paid = 0;
    const pay = tool({ inputSchema, needsApproval: true, execute: () => ++paid });
    const model = scripted([call("pay")], ["Paid", never()]);
    const { say, chat, approvals, shown, stored, transport } = await rig({ model, tools: { pay } }, { fetch: lossy });
    await say("Hi");
    await chat.addToolApprovalResponse({ id: approvals()[0], approved: true });
    await until(() => expect(shown()[1]).toContain("Paid"));
    await transport.stop("chat");
    await until(() => expect(chat.status).toBe("ready"));
    expect([paid, sent.size, await stored()]).toEqual([1, 4, ["user: Hi", "assistant: pay:output-available | Paid"]]);
  });

  test.each(["an approver", "its user"])(
    "a migration converts a field once, while a call waits for %s",
    async (who) => {
      const seen = [];
      const pay = tool({
        inputSchema,
        needsApproval: true,
        execute: (_, options) => seen.push(agentContext(options).state.cents),
      });
      const common = {
        tools: { pay },
        ...(who === "an approver" && { approval: { approvers: ["lead"] } }),
        endUsers: { claims: {} },
      };
      const before = await rig({
        ...common,
        model: scripted([call("pay")]),
        state: { dollars: z.number().default(1) },
        input: ["dollars"],
      });
      await before.client.start("support", { runId: "chat", input: { dollars: 5 } });
      void before.say("Hi");
      await until(async () =>
        expect((await before.run()).state.turn?.awaiting ?? (await before.run()).interrupts).toHaveLength(1),
      );
      await before.chat.stop();
      await before.host.close();
      const migrations = [
        { version: 2, renameFields: { dollars: "cents" }, state: ({ cents }) => ({ cents: cents * 100 }) },
      ];
      const after = await rig(
        { ...common, model: scripted(["Done"]), state: { cents: z.number().default(100) }, migrations },
        { store: before.store },
      );
      const { id, interrupts } = await after.run();
      if (who === "its user") await after.chat.addToolApprovalResponse({ id: after.approvals()[0], approved: true });
      else await after.as("lead").resume(id, { interruptId: interrupts[0].id, value: { approved: true } });
      await until(async () => expect((await after.stored())[1]).toContain("Done"));
      expect([seen, (await after.run()).state.cents]).toEqual([[500], 500]);
    },
  );

  test("the test kit answers an approval and replaces a handler, also where the agent is a subgraph", async () => {
    const pay = tool({ inputSchema, needsApproval: true, execute: () => "paid" });
    const model = scripted((prompt) => (prompt.length === 1 ? [call("pay")] : ["Done"]));
    const agent = defineAgent("a", { model, tools: { pay }, approval: { approvers: ["lead"] }, idleMs: 1000 });
    const outer = defineGraph("outer", {
      state: { messages: append(z.record(z.string(), z.unknown())) },
      nodes: { chat: agent },
      edges: { start: "chat", chat: "end" },
    });
    for (const graph of [agent, outer]) {
      const runtime = createTestRuntime(defineApp({ graphs: [graph] }), {
        signals: { message: once },
        answers: { "approve pay": { approved: true } },
        handlers: { "a.tool/run": () => Promise.reject(new Error("replaced")) },
      });
      const { id } = await runtime.run(graph.id);
      await runtime.advance(1000);
      const { state, status, error } = await runtime.get(id);
      expect([status, error, lines(transcriptOf(state.messages))]).toEqual([
        "completed",
        undefined,
        ["user: Hi", "assistant: pay:output-error | Done"],
      ]);
    }
  });

  test("a page that is loaded at any moment of a turn ends with the whole answer, once", async () => {
    const pause = () => new Promise((resolve) => setTimeout(resolve, 60));
    const model = scripted(
      () => ["a", pause(), "b", call("look", {}, "1"), call("look", {}, "2")],
      () => ["c", pause(), new Error("reset")],
      () => ["c", pause(), "d"],
    );
    const { say, page } = await rig({ model, tools: { look: tool({ inputSchema, execute: () => pause() }) } });
    let isOver = false;
    const turn = say("Hi").then(() => {
      isOver = true;
    });
    const pages = [];
    while (!isOver) {
      const each = await page();
      if (each.shown().length > 0) pages.push(each.chat.resumeStream().then(each.shown));
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    await turn;
    const whole = ["user: Hi", "assistant: ab | look:output-available | look:output-available | cd"];
    expect([...new Set((await Promise.all(pages)).map(String))]).toEqual([String(whole)]);
  });
});
