import { createHash } from "node:crypto";
import { SQSClient } from "@aws-sdk/client-sqs";
import { doNotRetry, onEvent, onMessage } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { MESSAGE_TRIES, sqsDeadLetter } from "../../functions/trigger/index.ts";
import { answer, httpStub, refuse } from "../adapters/http-stub.ts";
import { batch, busEvent, cart, job, message, QUEUE, setUp } from "./fixtures.ts";

function act(text: unknown) {
  if (text === "throw") throw new Error("secret lookup failed");
  if (text === "hopeless") throw doNotRetry("no such customer");
  if (text === "misspelt") return { inputs: {} };
  return { input: { name: text === "bad" ? 7 : text } };
}
const triggers = { queue: onMessage(job, ({ body }) => act(body)), bus: onEvent(job, ({ detail }) => act(detail)) };
const failed = (...ids: string[]) => ({ batchItemFailures: ids.map((itemIdentifier) => ({ itemIdentifier })) });
const each = (...bodies: string[]) => batch(...bodies.map((body) => message(body, body)));

test("each message of a batch is handled, retried or dead-lettered by itself", async () => {
  const { handle, names, letters, logs } = setUp(triggers);
  expect(await handle(each("a", "throw", "bad", "hopeless", "misspelt", "b"))).toEqual(failed("throw"));
  expect(await names()).toEqual(["a", "b"]);
  expect(Object.fromEntries(letters.map(({ event, reason }) => [event.Records[0].body, reason]))).toEqual({
    bad: { code: "invalid_state_value", message: expect.stringContaining("name") },
    hopeless: { code: "trigger_failed", message: "no such customer" },
    misspelt: { code: "invalid_request", message: expect.stringContaining("inputs") },
  });
  expect(JSON.stringify(logs)).not.toMatch(/secret|customer/);
});

test("a function that still throws on the last try gives a dead letter, which can be sent again", async () => {
  const last = batch(message("a", "throw", { receives: MESSAGE_TRIES }));
  const { handle, letters } = setUp(triggers);
  expect(await handle(batch(message("a", "throw", { receives: MESSAGE_TRIES - 1 })))).toEqual(failed("a"));
  expect(await handle(last)).toEqual(failed());
  const reason = { code: "trigger_failed", message: "secret lookup failed" };
  expect(letters).toEqual([{ trigger: "queue", reason, event: last }]);
  const mended = setUp({ queue: onMessage(job, ({ body }) => ({ input: { name: body } })) });
  await mended.handle(letters[0]);
  expect(await mended.names()).toEqual(["throw"]);
});

test.each([
  ["a start", {}],
  ["a signal", { signal: { name: "add", value: "x" } }],
])("%s with a bad run id is told the id in its dead letter, and not in the log", async (_, more) => {
  const bus = onEvent(cart, () => ({ runId: "cart of a@example.com", input: { owner: "x" }, ...more }));
  const { handle, letters, logs } = setUp({ bus });
  await handle(busEvent("a"));
  expect(letters[0].reason).toEqual({
    code: "invalid_run_id",
    message: expect.stringContaining('Trigger "bus" returned the run id "cart of a@example.com". A run id is'),
  });
  expect(JSON.stringify(logs)).not.toContain("example.com");
});

test("a body that is not JSON, or does not fit, is a dead letter at once", async () => {
  const queue = onMessage(job, ({ body }) => ({ input: body }), { body: z.object({ name: z.string() }) });
  const { handle, letters } = setUp({ queue });
  expect(await handle(each("{", '{"name":1}'))).toEqual(failed());
  expect(letters.map(({ reason }) => reason.message).join()).toMatch(/not JSON.*at name/s);
});

test("a fault of the store is left to the source, on the last try too", async () => {
  const { handle, names, letters, outage } = setUp(triggers);
  const last = batch(message("a", "a", { receives: 99 }));
  const start = { action: "start", graph: "job", runId: "c", input: { name: "c" } };
  outage.on = true;
  expect(await handle(last)).toEqual(failed("a"));
  await expect(handle(busEvent("b", "b"))).rejects.toMatchObject({ code: "unavailable" });
  await expect(handle(start)).rejects.toThrow();
  outage.on = false;
  await Promise.all([handle(last), handle(busEvent("b", "b")), handle(start)]);
  expect([await names(), letters]).toEqual([["a", "b", "c"], []]);
});

test("an event whose function throws is left for Lambda to retry", async () => {
  const { handle, letters } = setUp(triggers);
  await expect(handle(busEvent("a", "throw"))).rejects.toThrow('trigger "bus" threw: secret lookup failed');
  expect(letters).toEqual([]);
});

test.each([
  ["is absent", undefined],
  ["fails", () => Promise.reject(new Error("denied"))],
])("nothing is dropped when the dead-letter queue %s", async (_, deadLetter) => {
  const { handle } = setUp(triggers, { deadLetter });
  expect(await handle(each("bad", "a"))).toEqual(failed("bad"));
  await expect(handle(busEvent("a", "bad"))).rejects.toMatchObject({ code: "invalid_state_value" });
  await expect(handle("text")).rejects.toMatchObject({ code: "invalid_request" });
});

test.each([[null], [[]], [{}], [{ Records: [7] }], [{ "detail-type": "x" }], [{ event: {}, triger: "bus" }]])(
  "%j is kept whole as a dead letter",
  async (event) => {
    const { handle, letters } = setUp(triggers);
    await handle(event);
    expect(letters).toMatchObject([{ reason: { code: "invalid_request" }, event }]);
  },
);

test("a FIFO group keeps its order and stops at a failure, while other groups go on", async () => {
  const queue = onMessage(cart, async ({ body, groupId }) => {
    if (body === "throw") throw new Error("later");
    if (body === "slow") await new Promise((resolve) => setTimeout(resolve, 20));
    return { runId: `${groupId}`, input: { owner: "x" }, signal: { name: "add", value: body } };
  });
  const { handle, operations } = setUp({ queue });
  const records = ["g slow", "h 1", "g 2", "h throw", "h 3", "g 4"].map((id) =>
    message(id, id.slice(2), { group: id[0], queue: `${QUEUE}.fifo` }),
  );
  expect(await handle(batch(...records))).toEqual(failed("h throw", "h 3"));
  expect((await operations.wait("g")).state.items).toEqual(["slow", "2", "4"]);
  expect((await operations.wait("h")).state.items).toEqual(["1"]);
});

test("a group on a standard queue holds nothing back", async () => {
  const { handle } = setUp(triggers);
  const records = ["throw", "a"].map((body) => message(body, body, { group: "tenant" }));
  expect(await handle(batch(...records))).toEqual(failed("throw"));
});

test("the SQS adapter sends only characters that SQS takes, and passes on a refusal", async () => {
  const { calls, config } = await httpStub(
    (response, call) => {
      const MD5OfMessageBody = createHash("md5").update(JSON.parse(call.body).MessageBody).digest("hex");
      answer({ MessageId: "1", MD5OfMessageBody })(response, call);
    },
    refuse(400, "QueueDoesNotExist"),
  );
  const send = sqsDeadLetter({ queueUrl: `${config.endpoint}/1/dead`, client: new SQSClient(config) });
  const letter = { reason: { code: "x", message: "y" }, event: "\u0000\uD800\uFFFE\uFFFF" };
  await send(letter);
  const { MessageBody } = JSON.parse(calls[0].body);
  expect(MessageBody).toMatch(/^[ -~]+$/);
  expect(JSON.parse(MessageBody)).toEqual(letter);
  await expect(send(letter)).rejects.toMatchObject({ name: "QueueDoesNotExist" });
});
