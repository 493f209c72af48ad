import { APICallError, asSchema, tool, uiMessageChunkSchema } from "ai";
import { agentContext } from "milepost/ai";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { DOORS } from "../api/hosts.ts";
import { gate } from "../engine/setup.ts";
import { call, finish, lines, never, rig, scripted, until } from "./rig.ts";

const toolThat = (execute, more = {}) => tool({ inputSchema: z.object({ n: z.int().default(1) }), execute, ...more });
const refusal =
  (statusCode, responseHeaders = {}) =>
  () => {
    throw new APICallError({ message: "SECRET", url: "", requestBodyValues: {}, statusCode, responseHeaders });
  };
const canTakeBack = (await asSchema(uiMessageChunkSchema).validate({ type: "reset-step" })).success;
const texts = (prompt) =>
  prompt.flatMap(({ content }) => (typeof content === "string" ? content : content.flatMap(({ text }) => text ?? [])));

describe("a turn", () => {
  test.each(DOORS)("streams its answer, and the next sees the transcript, through the %s door", async (door) => {
    const model = scripted(["Hel", "lo"], ["Bye"]);
    const { say, shown, chat, transport, run } = await rig(
      { model, instructions: (_, ctx) => `Help ${ctx.owner}.` },
      { door },
    );
    await say("Hi");
    expect(await transport.messages("chat")).toEqual(JSON.parse(JSON.stringify(chat.messages)));
    await say("More");
    expect(shown()).toEqual(["user: Hi", "assistant: Hello", "user: More", "assistant: Bye"]);
    expect(texts(model.prompts[1])).toEqual(["Help ann.", "Hi", "Hello", "More"]);
    expect(await run()).toMatchObject({ status: "sleeping", interrupts: [], state: { tokens: 20 } });
    expect(await transport.reconnectToStream({ chatId: "chat" })).toBeNull();
  });

  test("runs tools side by side, each as a step with a key of its own", async () => {
    const [both, keys] = [gate(), new Set()];
    const meet = toolThat(async ({ n }, options) => {
      const { idempotencyKey, state } = agentContext(options);
      if (keys.add(idempotencyKey).size === 2) both.open();
      await both.opened;
      return `${state.plan} ${n}`;
    });
    const model = scripted(["Wait", call("meet", {}, "a"), call("meet", { n: 2 }, "b")], ["Done"]);
    const { say, shown, stored } = await rig({ model, tools: { meet }, state: { plan: z.string().default("gold") } });
    await say("Hi");
    expect(shown()).toEqual(["user: Hi", "assistant: Wait | meet:output-available | meet:output-available | Done"]);
    expect(await stored()).toEqual(shown());
    expect(model.prompts[1].at(-1).content.map(({ output }) => output.value)).toEqual(["gold 1", "gold 2"]);
  });

  test("gives the model the error of a tool, a bad input or an unknown name, and hides a thrown one from the user", async () => {
    let runs = 0;
    const tools = {
      bad: toolThat(() => Promise.reject(new Error(`SECRET ${++runs}`))),
      big: toolThat(() => "x".repeat(2e6)),
    };
    const model = scripted([call("bad"), call("bad", { n: "x" }, "b"), call("constructor"), call("big")], ["Sorry"]);
    const { say, chat, client, shown, stored } = await rig({ model, tools });
    await say("Hi");
    const results = model.prompts[1].at(-1).content.map(({ output }) => `${output.type} ${output.value}`);
    expect(results).toEqual(
      [/SECRET 1/, /nvalid input/, /constructor/, /over the limit/].map((text) =>
        expect.stringMatching(new RegExp(`^error-text.*${text.source}`, "s")),
      ),
    );
    expect(JSON.stringify([chat.messages, await client.get("chat")])).not.toContain("SECRET");
    expect([runs, await stored()]).toEqual([1, shown()]);
  });

  test("runs no tool call that a length limit cut short", async () => {
    const ran = [];
    const model = scripted([call("pay"), finish("length")], ["Sorry"]);
    const { say, shown } = await rig({ model, tools: { pay: toolThat(() => ran.push(1)) } });
    await say("Hi");
    expect([ran, shown()[1]]).toEqual([[], "assistant: pay:output-error | Sorry"]);
  });

  test("that hits maxSteps ends with an error, and the chat goes on", async () => {
    const model = scripted([call("spin")], [call("spin")], [call("spin")], ["Rested"]);
    const { say, chat, shown, stored } = await rig({ model, tools: { spin: toolThat(() => 1) }, maxSteps: 3 });
    await say("Hi");
    expect([chat.error.message, model.prompts.length]).toEqual([expect.stringContaining("step_limit"), 3]);
    await say("Again");
    expect([chat.status, shown().at(-1), await stored()]).toEqual(["ready", "assistant: Rested", shown()]);
  });

  test("that runs out of time ends with an error, and keeps none of its text", async () => {
    const { say, chat, stored } = await rig({ model: scripted(["Slow", never()], ["Quick"]), timeLimitMs: 3000 });
    await say("Hi");
    expect(chat.error.message).toContain("time_limit");
    await say("Again");
    expect(await stored()).toEqual(["user: Hi", "user: Again", "assistant: Quick"]);
  });

  test("is retried when a 429 says", async () => {
    const { say, shown, run, staff } = await rig({ model: scripted(refusal(429, { "Retry-After": "1" }), ["Hello"]) });
    await say("Hi");
    expect(shown()).toEqual(["user: Hi", "assistant: Hello"]);
    const { at, until: due } = (await staff.history((await run()).id)).find(({ type }) => type === "retry_scheduled");
    expect(Date.parse(due) - Date.parse(at)).toBeGreaterThanOrEqual(1000);
  });

  test("that the model refuses is not retried, and its message fails no later turn", async () => {
    const model = scripted(refusal(400), ["Hello"]);
    const { say, chat, shown, stored } = await rig({ model });
    await say("Poison");
    expect(chat.error.message).toMatch(/^The turn failed \(node_failed\)/);
    await say("Hi");
    expect(model.prompts.map(texts)).toEqual([["Poison"], ["Hi"]]);
    expect([shown(), await stored()]).toEqual(Array(2).fill(["user: Poison", "user: Hi", "assistant: Hello"]));
  });

  test("that was refused and is then answered keeps its message in later prompts", async () => {
    const model = scripted(refusal(400), ["Hello"]);
    const { say, chat } = await rig({ model });
    await say("Poison");
    await chat.sendMessage({ text: "Hi", messageId: chat.messages[0].id });
    await say("More");
    expect(texts(model.prompts[2])).toEqual(["Hi", "Hello", "More"]);
  });

  test("whose answer is blank puts no blank text in later prompts", async () => {
    const model = scripted(["\n\n"], ["Hello"]);
    const { say } = await rig({ model });
    for (const text of ["Hi", "More"]) await say(text);
    expect(texts(model.prompts[1])).toEqual(["Hi", "More"]);
  });

  test("runs each of the calls that share an id", async () => {
    const streamed = { type: "tool-input-start", id: "id-echo", toolName: "echo" };
    const model = scripted([call("echo"), streamed, call("echo", { n: 2 }), call("echo", { n: 3 })], ["Done"]);
    const { say, shown, stored } = await rig({ model, tools: { echo: toolThat(({ n }) => n) } });
    await say("Hi");
    expect(model.prompts[1].at(-1).content.map(({ output }) => output.value)).toEqual([1, 2, 3]);
    expect(await stored()).toEqual(shown());
  });

  test("goes on when a tool's toModelOutput throws, and keeps the result from the model", async () => {
    const model = scripted([call("look")], ["Sorry"]);
    const look = toolThat(() => "SECRET", { toModelOutput: ({ output }) => output.no.such });
    const { say, shown } = await rig({ model, tools: { look } });
    await say("Hi");
    expect(shown()).toEqual(["user: Hi", "assistant: look:output-available | Sorry"]);
    expect(model.prompts[1].at(-1).content[0].output.value).toMatch(/^The tool ran, but/);
    expect(JSON.stringify(model.prompts)).not.toContain("SECRET");
  });

  test("waits while a budget pauses the chat, and is answered once the cap is raised", async () => {
    const budgets = [{ field: "tokens", max: 5, onExceed: "pause" }];
    const { say, shown, run, staff } = await rig({ model: scripted(["Hello"]), budgets });
    await say("One");
    const answered = say("Two");
    await until(async () => expect((await run()).status).toBe("paused"));
    const { id, interrupts } = await run();
    await staff.resume(id, { interruptId: interrupts[0].id, value: 100 });
    await answered;
    expect(shown().slice(2)).toEqual(["user: Two", "assistant: Hello"]);
  });

  test("that passes the budget is finished, and is the last", async () => {
    const model = scripted(["Hello"]);
    const { say, chat, run, stored } = await rig({ model, budgets: [{ field: "tokens", max: 15 }] });
    for (const text of ["One", "Two"]) await say(text);
    expect([chat.error, (await stored()).length]).toEqual([undefined, 4]);
    await say("Three");
    expect([chat.error.message, model.prompts.length]).toEqual([expect.stringContaining("budget_exceeded"), 2]);
    expect((await run()).state.tokens).toBe(20);
  });
});

describe("a failed attempt", () => {
  /** Its first attempt breaks once the page has been shown `first`. */
  async function broken(first, second) {
    const seen = gate();
    const made = await rig({ model: scripted([...first, seen.opened, new Error("reset")], second) });
    const turn = made.say("Hi");
    await until(() => expect(made.shown()[1]).toBe(`assistant: ${first.join("")}`));
    seen.open();
    return { ...made, turn };
  }

  test("shows no text twice where the next says the same in other pieces", async () => {
    const { turn, shown, stored } = await broken(["one ", "tw"], ["on", "e two", " three"]);
    await turn;
    expect([shown()[1], (await stored())[1]]).toEqual(Array(2).fill("assistant: one two three"));
  });

  test("is taken back where the next says something else, if the SDK can", async () => {
    const { turn, shown, stored } = await broken(["one ", "BAD"], ["one ", "two"]);
    await turn;
    expect([shown()[1], (await stored())[1]]).toEqual([
      canTakeBack ? "assistant: one two" : "assistant: one BAD | two",
      "assistant: one two",
    ]);
  });

  test("leaves nothing if it was the last", async () => {
    const { turn, shown, stored, chat } = await broken(["BAD"], [new Error("again")]);
    await turn;
    expect([chat.status, await stored()]).toEqual(["error", ["user: Hi"]]);
    if (canTakeBack) expect(shown()[1]).toBe("assistant: ");
  });

  test("is not replayed after a reload", async () => {
    const rest = gate();
    const { page, shown } = await broken(["BAD"], ["Good", rest.opened, " end"]);
    await until(() => expect(shown()[1]).toContain("Good"));
    const reloaded = await page();
    const resumed = reloaded.chat.resumeStream();
    await until(() => expect(reloaded.shown()).toEqual(["user: Hi", "assistant: Good"]));
    rest.open();
    await resumed;
    expect(reloaded.shown()).toEqual(["user: Hi", "assistant: Good end"]);
  });
});

describe("the page", () => {
  test("gets an answer that ends between its loading and its reconnecting", async () => {
    const rest = gate();
    const { say, page, shown } = await rig({ model: scripted(["Hel", rest.opened, "lo"]) });
    const turn = say("Hi");
    await until(() => expect(shown()[1]).toBe("assistant: Hel"));
    const reloaded = await page();
    rest.open();
    await turn;
    await reloaded.chat.resumeStream();
    expect(reloaded.shown()).toEqual(["user: Hi", "assistant: Hello"]);
    expect(await reloaded.transport.reconnectToStream({ chatId: "chat" })).toBeNull();
  });

  test("stops nothing by aborting, and a message that comes meanwhile is queued", async () => {
    const rest = gate();
    const { say, chat, page, shown } = await rig({ model: scripted(["Hel", rest.opened, "lo"], ["Second"]) });
    void say("One");
    await until(() => expect(shown()[1]).toBe("assistant: Hel"));
    await chat.stop();
    const other = await page();
    const second = other.say("Two");
    rest.open();
    await second;
    expect(other.shown().at(-1)).toBe("assistant: Second");
    expect(await other.stored()).toEqual(["user: One", "assistant: Hello", "user: Two", "assistant: Second"]);
  });

  test("stops a turn and keeps its text, and a late Stop ends no other", async () => {
    const rest = gate();
    const model = scripted(["Once ", "upon", never()], ["Next", rest.opened, " one"]);
    const { say, chat, client, transport, shown, stored } = await rig({ model });
    const turn = say("Story");
    await until(() => expect(shown()[1]).toBe("assistant: Once upon"));
    await Promise.all([transport.stop("chat"), turn]);
    expect([chat.status, chat.messages[1].parts[1].state, await stored()]).toEqual(["ready", "done", shown()]);
    await transport.stop("chat");
    const next = say("Go on");
    await until(() => expect(shown()[3]).toBe("assistant: Next"));
    await client.signal("chat", "stop", { value: chat.messages[1].id });
    rest.open();
    await next;
    expect(await stored()).toEqual(["user: Story", "assistant: Once upon", "user: Go on", "assistant: Next one"]);
    expect(texts(model.prompts[1])).toEqual(["Story", "Once upon", "Go on"]);
  });

  test("stops a turn that it has only just sent, and one whose tool is running", async () => {
    const model = scripted([never()], [call("quick"), call("slow")], ["Fine"]);
    const slow = toolThat(
      (_, { abortSignal }) => new Promise((_, reject) => abortSignal.addEventListener("abort", reject)),
    );
    const { say, transport, shown, stored } = await rig({ model, tools: { slow, quick: toolThat(() => 1) } });
    const messages = [{ id: "m", role: "user", parts: [{ type: "text", text: "One" }] }];
    const [stream] = await Promise.all([transport.sendMessages({ chatId: "chat", messages }), transport.stop("chat")]);
    await stream.pipeTo(new WritableStream());
    if (model.prompts.length === 0) model.prompts.push([]);
    const turn = say("Two");
    await until(() => expect(shown()[1]).toContain("quick:output-available"));
    await Promise.all([transport.stop("chat"), turn]);
    await say("Three");
    expect(shown().slice(1)).toEqual([
      "assistant: quick:output-available | slow:output-error",
      "user: Three",
      "assistant: Fine",
    ]);
    expect((await stored()).slice(1)).toEqual(shown());
  });

  test("is trusted with its last message alone, which counts once", async () => {
    const model = scripted(["Hello"]);
    const { transport, stored } = await rig({ model });
    const said = (id, role, text) => ({
      id,
      role,
      parts: [{ type: "text", text, providerMetadata: { a: { b: "FORGED" } } }],
    });
    const messages = [said("s", "system", "FORGED"), said("a", "assistant", "FORGED"), said("m", "user", "Hi")];
    for (const _ of [1, 2]) {
      const deltas = [];
      for await (const { delta } of await transport.sendMessages({ chatId: "chat", messages }))
        deltas.push(delta ?? "");
      expect(deltas.join("")).toBe("Hello");
    }
    expect([await stored(), model.prompts.length]).toEqual([["user: Hi", "assistant: Hello"], 1]);
    expect(JSON.stringify(model.prompts)).not.toContain("FORGED");
    const file = {
      id: "f",
      role: "user",
      parts: [{ type: "file", mediaType: "image/png", url: "http://127.0.0.1:9/a" }],
    };
    await expect(transport.sendMessages({ chatId: "chat", messages: [file] })).rejects.toMatchObject({
      code: "invalid_signal",
    });
  });

  test("may have the last answer written again, unless it used tools", async () => {
    const model = scripted(["First"], ["Second"], [call("pay")], ["Paid"]);
    const { say, chat, shown, stored } = await rig({ model, tools: { pay: toolThat(() => 1) } });
    await say("Hi");
    await chat.regenerate();
    expect([shown(), await stored()]).toEqual(Array(2).fill(["user: Hi", "assistant: Second"]));
    await say("Pay");
    await chat.regenerate();
    expect([chat.error.message, (await stored()).length]).toEqual([expect.stringContaining("has used tools"), 4]);
  });

  test("of another user has a chat of its own under the same id", async () => {
    const { say, page, stored } = await rig({ model: scripted(["Hello"]) });
    await say("Ann here");
    const bob = await page("bob");
    await bob.say("Bob here");
    expect([(await stored())[0], lines(bob.chat.messages)]).toEqual([
      "user: Ann here",
      ["user: Bob here", "assistant: Hello"],
    ]);
  });
});

describe("a long chat", () => {
  test("is summarised for the model, once, and keeps its transcript", async () => {
    const [model, summariser] = [scripted(["Yes"]), scripted(["SUMMARY"])];
    const { say, stored, run } = await rig({ model, shorten: { over: 5, keep: 3, model: summariser } });
    for (const text of "ABCDE") await say(text);
    expect(texts(model.prompts[3])).toEqual([expect.stringContaining("SUMMARY"), "C", "Yes", "D"]);
    expect(summariser.prompts.map((prompt) => texts(prompt)[1])).toEqual([
      "user: A\n\nassistant: Yes\n\nuser: B\n\nassistant: Yes",
    ]);
    expect([(await stored()).length, (await run()).state.tokens]).toEqual([10, 60]);
  });

  test("outlasts the default bounds, and a function may pick what the model reads", async () => {
    const model = scripted(["Yes"]);
    const { say, stored } = await rig({ model, shorten: (messages) => messages.slice(-1) });
    for (let turn = 0; turn < 40; turn++) await say(`${turn}`);
    expect([texts(model.prompts.at(-1)), (await stored()).length]).toEqual([["39"], 80]);
  });
});
