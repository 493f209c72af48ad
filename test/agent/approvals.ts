import { tool } from "ai";
import { agentContext, defineAgent } from "milepost/ai";
import { createClient } from "milepost/client";
import { crashTest, recordEffect } from "milepost/testing";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { gate } from "../engine/setup.ts";
import { call, rig, scripted, until } from "./rig.ts";

async function refunding(
  options = {},
  { needsApproval = true, first = [call("refund", { cents: 500 })], rest = ["Done"] } = {},
) {
  const paid = [];
  const refund = tool({
    inputSchema: z.object({ cents: z.int().positive() }),
    needsApproval,
    execute: ({ cents }) => paid.push(cents),
  });
  const look = tool({ inputSchema: z.object({}), execute: () => "seen" });
  const model = scripted(first, rest);
  const made = await rig({ model, tools: { refund, look }, ...options });
  const told = () => JSON.stringify(model.prompts.at(-1));
  const isDone = (page = made) =>
    until(() => expect([page.chat.status, page.shown().at(-1)]).toEqual(["ready", expect.stringContaining("Done")]));
  return { ...made, paid, model, told, isDone };
}

describe("the chat's user", () => {
  test("approves a call, also after a reload, while the others have run", async () => {
    const { say, page, paid, shown, isDone, staff } = await refunding(
      {},
      { first: [call("look"), call("refund", { cents: 500 })] },
    );
    await say("Refund");
    const reloaded = await page();
    expect([paid, shown()[1], reloaded.shown()]).toEqual([
      [],
      "assistant: look:output-available | refund:approval-requested",
      shown(),
    ]);
    expect((await staff.inbox()).items).toEqual([]);
    await reloaded.chat.addToolApprovalResponse({ id: reloaded.approvals()[0], approved: true });
    await isDone(reloaded);
    expect([paid, await reloaded.stored()]).toEqual([[500], reloaded.shown()]);
  });

  test("denies one of two, and the model is told why", async () => {
    const { say, chat, approvals, paid, told, isDone, shown, stored } = await refunding(
      {},
      { first: [call("refund", { cents: 1 }, "a"), call("refund", { cents: 2 }, "b")] },
    );
    await say("Refund");
    const [a, b] = approvals();
    await chat.addToolApprovalResponse({ id: a, approved: false, reason: "Wrong card" });
    await chat.addToolApprovalResponse({ id: b, approved: true });
    await isDone();
    expect([paid, shown()[1], await stored()]).toEqual([
      [2],
      "assistant: refund:output-denied | refund:output-available | Done",
      shown(),
    ]);
    expect(told()).toMatch(/denied.*Wrong card/);
  });

  test("cannot change a call, invent one or answer twice", async () => {
    const { say, chat, transport, paid } = await refunding();
    await say("Refund");
    const [asked, reply] = chat.messages;
    const answered = (id) => ({
      ...reply.parts[1],
      input: { cents: 9999 },
      state: "approval-responded",
      approval: { id, approved: true },
    });
    const send = (id) =>
      transport.sendMessages({ chatId: "chat", messages: [asked, { ...reply, parts: [answered(id)] }] });
    await expect(send("made-up")).rejects.toMatchObject({ code: "already_settled" });
    await (await send(reply.parts[1].approval.id)).pipeTo(new WritableStream());
    await expect(send(reply.parts[1].approval.id)).rejects.toMatchObject({ code: "already_settled" });
    expect(paid).toEqual([500]);
  });

  test.each(["message", "Stop"])("denies it with a %s", async (how) => {
    const { say, transport, paid, told, stored } = await refunding();
    await say("Refund");
    if (how === "Stop") await transport.stop("chat");
    await say("Never mind");
    expect([paid, await stored()]).toEqual([
      [],
      ["user: Refund", "assistant: refund:output-denied", "user: Never mind", "assistant: Done"],
    ]);
    expect(told()).toContain("denied");
  });

  test("reloads after approving, and sees the whole answer once", async () => {
    const rest = gate();
    const { say, chat, approvals, page, shown } = await refunding(
      {},
      { first: ["Sure", call("refund", { cents: 5 })], rest: ["Do", rest.opened, "ne"] },
    );
    await say("Refund");
    await chat.addToolApprovalResponse({ id: approvals()[0], approved: true });
    await until(() => expect(shown()[1]).toContain("Do"));
    const reloaded = await page();
    const resumed = reloaded.chat.resumeStream();
    rest.open();
    await resumed;
    expect(reloaded.shown()).toEqual(["user: Refund", "assistant: Sure | refund:output-available | Done"]);
  });
});

test.each([
  [z.object({ amount: z.int().optional() }), []],
  [z.object({ cents: z.int(), all: z.boolean().default(true) }), []],
  [z.object({ cents: z.int().describe("Reworded") }), [{ cents: 500 }]],
])("after a deploy changes its schema, a call runs only as it was approved (%#)", async (inputSchema, expected) => {
  const { say, store } = await refunding();
  await say("Refund");
  const [ran, model] = [[], scripted(["Done"])];
  const refund = tool({ inputSchema, needsApproval: true, execute: (input) => ran.push(input) });
  const { chat, approvals, shown } = await rig({ model, tools: { refund } }, { store });
  await chat.addToolApprovalResponse({ id: approvals()[0], approved: true });
  await until(() => expect(shown()[1]).toContain("Done"));
  expect([ran, JSON.stringify(model.prompts).includes("has changed")]).toEqual([expected, expected.length === 0]);
});

describe("a call", () => {
  const fails = () => Promise.reject(new Error("no policy"));
  test.each([
    [{ refund: "user-approval" }, false, "approval-requested"],
    [{ refund: ({ cents }) => (cents > 100 ? { type: "user-approval" } : "approved") }, false, "approval-requested"],
    [({ toolCall }) => (toolCall.toolName === "refund" ? "denied" : undefined), false, "output-denied"],
    [() => undefined, true, "approval-requested"],
    [{ refund: () => true }, false, "output-error"],
    [undefined, async ({ cents }) => cents > 100, "approval-requested"],
    [undefined, fails, "output-error"],
    [undefined, ({ cents }) => cents > 1000, "output-available"],
    [{ refund: "approved" }, true, "output-available"],
  ])("with toolApproval %s and needsApproval %s is %s", async (toolApproval, needsApproval, state) => {
    const { say, shown, paid } = await refunding({ toolApproval }, { needsApproval });
    await say("Refund");
    expect([shown()[1], paid]).toEqual([
      expect.stringContaining(`refund:${state}`),
      state === "output-available" ? [500] : [],
    ]);
  });
});

describe("named approvers", () => {
  async function asked(approval) {
    const made = await refunding({ approval });
    const turn = made.say("Refund");
    const item = await until(
      async () => (await made.staff.inbox({ approver: "lead" })).items[0] ?? Promise.reject(new Error("none")),
    );
    const lead = createClient({ url: made.host.url, headers: { "x-user": "lead" } });
    const { id, interrupts } = await made.run();
    const answer = (value, client = lead, runId = id) => client.resume(runId, { interruptId: interrupts[0].id, value });
    return { ...made, turn, item, answer, interrupt: interrupts[0] };
  }

  test("may change the arguments, within the tool's schema, and the chat's user cannot approve", async () => {
    const { turn, answer, client, staff, run, interrupt, paid, told, chat } = await asked({
      approvers: (_, ctx, { input }) => [input.cents > 100 && ctx.owner ? "lead" : "clerk"],
    });
    expect(interrupt.prefill).toEqual({ input: { cents: 500 } });
    expect(interrupt.reason.details).toEqual({ toolArguments: { cents: 500 }, chatUser: "ann" });
    await expect(answer({ approved: true }, client, "chat")).rejects.toMatchObject({ code: "forbidden" });
    const [, ref] = /"ref":"(.+?)"/.exec(JSON.stringify(await staff.history((await run()).id)));
    await client.signal("chat", "approvals", {
      value: [{ id: ref, approved: true }],
    });
    await expect(answer({ approved: true, input: { cents: -1 } })).rejects.toMatchObject({ code: "invalid_answer" });
    await answer({ approved: true, input: { cents: 200 } });
    await turn;
    expect([paid, chat.messages[1].parts[1].input]).toEqual([[200], { cents: 200 }]);
    expect(told()).not.toContain("500");
  });

  test("deny it", async () => {
    const { turn, answer, paid, told, shown } = await asked({ approvers: ["lead"] });
    await answer({ approved: false, reason: "Too old" });
    await turn;
    expect([paid, shown()[1], told()]).toEqual([
      [],
      "assistant: refund:output-denied | Done",
      expect.stringContaining("Too old"),
    ]);
  });

  test("lose the question when the turn is stopped", async () => {
    const { turn, transport, staff, paid } = await asked({ approvers: ["lead"] });
    await Promise.all([transport.stop("chat"), turn]);
    expect([paid, (await staff.inbox({ approver: "lead" })).items]).toEqual([[], []]);
  });

  test.each([
    [{ approvers: ["lead"], timeoutMs: 50 }, "output-denied"],
    [{ approvers: () => [] }, "output-error"],
  ])("%o that give no answer let nothing run", async (approval, state) => {
    const { say, paid, shown } = await refunding({ approval });
    await say("Refund");
    expect([paid, shown()[1]]).toEqual([[], `assistant: refund:${state} | Done`]);
  });
});

test("a mistake that could let a tool run unapproved is refused", () => {
  const [model, inputSchema, execute] = [scripted([]), z.object({}), () => 1];
  const defining = (options) => () =>
    defineAgent("a", { model, tools: { refund: tool({ inputSchema, execute }) }, ...options });
  expect(defining({ toolApproval: { refnd: "user-approval" } })).toThrow(/no such tool.*"refund"/);
  expect(defining({ toolAproval: {} })).toThrow(/"toolApproval"/);
  expect(defining({ settings: { toolApproval: {} } })).toThrow(/sets this itself/);
  expect(defining({ tools: { refund: { inputSchema, execute, toolApproval: true } } })).toThrow(/needsApproval/);
  expect(defining({ tools: { refund: tool({ inputSchema }) } })).toThrow(/Give it execute/);
  expect(defining({ approval: { approver: ["a"] } })).toThrow(/approvers/);
  expect(defining({ approval: { approvers: ["a"] } })).toThrow(/only who approves/);
  expect(defining({ system: "", temperature: 1 })).toThrow(/Write instructions.*go in settings/s);
  expect(defining({ state: { messages: z.string() } })).toThrow(/Rename yours/);
});

test("no crash repeats a tool's effect or changes the transcript", async () => {
  const execute = (_, options) => recordEffect("pay", agentContext(options).idempotencyKey);
  const model = scripted((prompt) => (prompt.length === 1 ? ["Sure", call("pay")] : ["Paid"]));
  const agent = defineAgent("a", { model, tools: { pay: tool({ inputSchema: z.object({}), execute }) } });
  const message = ({ round }) => (round === 1 ? { id: "m", parts: [{ type: "text", text: "Pay" }] } : undefined);
  const report = await crashTest(agent, { signals: { message } });
  expect(report).toMatchObject({
    effectsRanTwice: [],
    stateDiffers: false,
    unstableFields: [],
    run: { status: "sleeping", state: { tokens: 20 } },
  });
  expect(report.nodesRanTwice).toEqual(expect.arrayContaining(["model", "run"]));
});

test("a call that waits for the chat's user also needs the approvers that a deploy adds", async () => {
  const execute = vi.fn(() => "paid");
  const tools = { pay: tool({ inputSchema: z.object({}), needsApproval: true, execute }) };
  const before = await rig({ model: scripted([call("pay")]), tools });
  await before.say("Hi");
  await before.host.close();
  const approval = { approvers: ["lead@example.com"] };
  const { chat, approvals, run } = await rig({ model: scripted(["Done"]), tools, approval }, { store: before.store });
  await chat.addToolApprovalResponse({ id: approvals()[0], approved: true });
  await until(async () => expect((await run()).interrupts).toHaveLength(1));
  expect(execute).not.toHaveBeenCalled();
});
