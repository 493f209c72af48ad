/** However a turn ends, the page and the transcript agree, and nothing is left under way. */
import { tool } from "ai";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { gate } from "../engine/setup.ts";
import { call, never, rig, scripted, until } from "./rig.ts";

const inputSchema = z.object({});
const tools = {
  look: tool({ inputSchema, execute: () => "seen" }),
  pay: tool({ inputSchema, needsApproval: true, execute: () => "paid" }),
  search: { type: "provider", id: "script.search", args: {}, inputSchema },
};
const searched = [
  { ...call("search"), providerExecuted: true },
  { type: "tool-result", toolCallId: "id-search", toolName: "search", result: "found" },
];

describe("endings: a Stop", () => {
  const begun = { type: "tool-input-start", id: "a", toolName: "look" };
  test.each([
    ["look:output-error", [begun, { type: "tool-input-delta", id: "a", delta: "{" }]],
    ["search:output-available", searched],
  ])("in a model call keeps %s for the page, and not for the model", async (part, chunks) => {
    const model = scripted(["Wait", ...chunks, never()], ["Fine"]);
    const { say, transport, shown, stored } = await rig({ model, tools });
    const turn = say("Hi");
    await until(() => expect(shown()[1]).toMatch(/look:input|search:output/));
    await Promise.all([transport.stop("chat"), turn]);
    expect([shown()[1], await stored()]).toEqual([`assistant: Wait | ${part}`, shown()]);
    await say("More");
    expect(model.prompts[1].slice(1, -1)).toMatchObject([{ content: [{ text: "Wait" }] }]);
  });

  test("during a call's input lets the answer be written again", async () => {
    const { say, chat, transport, shown, stored } = await rig({ model: scripted([begun, never()], ["Fine"]), tools });
    const turn = say("Hi");
    await until(() => expect(shown()[1]).toContain("look"));
    await Promise.all([transport.stop("chat"), turn]);
    await chat.regenerate();
    expect(await stored()).toEqual(["user: Hi", "assistant: Fine"]);
  });

  test.each([
    ["between turns", ["Hello"], ["user: One", "assistant: Hello", "user: Two", "assistant: Fine"]],
    ["in a turn", [call("look")], ["user: Two", "assistant: look:output-error"]],
  ])("ends the page's wait while a budget pauses the chat %s", async (when, first, transcript) => {
    const budgets = [{ field: "tokens", max: 5, onExceed: "pause" }];
    const { say, chat, transport, run, staff, stored } = await rig({
      model: scripted(first, ["Fine"]),
      tools,
      budgets,
    });
    if (when === "between turns") await say("One");
    const turn = say("Two");
    await until(async () =>
      expect([chat.status, (await run()).status]).toEqual([expect.not.stringMatching("ready"), "paused"]),
    );
    await Promise.all([transport.stop("chat"), turn]);
    expect(chat.status).toBe("ready");
    const { id, interrupts } = await run();
    await staff.resume(id, { interruptId: interrupts[0].id, value: 100 });
    await until(async () => expect(await stored()).toEqual(transcript));
  });

  test("ends a turn that waits for a pool's slot, and frees the slot of one that holds it", async () => {
    const model = scripted(["Slow", never()], ["Fine"]);
    const ann = await rig({ model, pool: { name: "models", size: 1 } });
    const bob = await ann.page("bob");
    const holding = ann.say("Hi");
    await until(() => expect(ann.shown()[1]).toContain("Slow"));
    const waiting = bob.say("One");
    await until(async () => expect(await bob.stored()).toEqual(["user: One"]));
    await Promise.all([bob.transport.stop("chat"), waiting]);
    await Promise.all([bob.say("Two"), ann.transport.stop("chat"), holding]);
    expect(await bob.stored()).toEqual(["user: One", "user: Two", "assistant: Fine"]);
  });
});

describe("endings: a call that waits for approval", () => {
  test("is shown as denied if a message was queued, and the model may call it again", async () => {
    const rest = gate();
    const model = scripted(["Sure", rest.opened, call("pay")], [call("pay")]);
    const { say, page, shown, stored, staff, run } = await rig({ model, tools });
    const other = await page();
    const first = say("Pay");
    await until(() => expect(shown()[1]).toContain("Sure"));
    const second = other.say("By card");
    await until(async () => expect(JSON.stringify(await staff.history((await run()).id))).toContain("By card"));
    rest.open();
    await Promise.all([first, second]);
    const transcript = [
      "user: Pay",
      "assistant: Sure | pay:output-denied",
      "user: By card",
      "assistant: pay:approval-requested",
    ];
    expect([[...shown(), ...other.shown()], await stored()]).toEqual([transcript, transcript]);
    expect(JSON.stringify(model.prompts[1])).toContain("Call the tool again");
  });

  test("is denied when the chat expires", async () => {
    const { say, run, stored } = await rig({ model: scripted([call("pay")]), tools, idleMs: 3000 });
    await say("Pay");
    await until(async () => expect((await run()).status).toBe("completed"));
    const { turn, messages } = (await run()).state;
    expect([turn, messages.at(-1).parts[0].state]).toEqual([undefined, "output-denied"]);
    expect(await stored()).toEqual(["user: Pay", "assistant: pay:output-denied"]);
  });

  test("is denied when the chat is cancelled", async () => {
    const { say, run, staff, stored } = await rig({ model: scripted([call("pay")]), tools });
    await say("Pay");
    await staff.cancel((await run()).id);
    expect(await stored()).toEqual(["user: Pay", "assistant: pay:output-denied"]);
  });
});

test("endings: a chat that fails in a turn shows no call as under way", async () => {
  const budgets = [{ field: "tokens", max: 5 }];
  const { say, shown, stored } = await rig({ model: scripted([call("look")]), tools, budgets });
  await say("Hi");
  expect([shown(), await stored()]).toEqual(Array(2).fill(["user: Hi", "assistant: look:output-error"]));
});

test("endings: a call that its provider ran is shown, and the model reads it again", async () => {
  const model = scripted([...searched, call("look")], ["Done"]);
  const { say, shown, stored } = await rig({ model, tools });
  await say("Hi");
  expect([shown()[1], await stored()]).toEqual([
    "assistant: search:output-available | look:output-available | Done",
    shown(),
  ]);
  expect(JSON.stringify(model.prompts[1])).toContain("found");
});

test("endings: a call that its provider put off is not left under way", async () => {
  const model = scripted([searched[0], call("look")], ["Done"]);
  const { say, shown, stored } = await rig({ model, tools });
  await say("Hi");
  expect([shown()[1], await stored()]).toEqual([
    "assistant: search:output-error | look:output-available | Done",
    shown(),
  ]);
  expect(JSON.stringify(model.prompts[1])).not.toContain("search");
});
