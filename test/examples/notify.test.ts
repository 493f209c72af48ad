import { SESv2Client } from "@aws-sdk/client-sesv2";
import { type App, createRuntime, memoryStore, type NotifyHook } from "milepost";
import { expect, onTestFinished, test, vi } from "vitest";
import { emailNotifier } from "../../examples/notify/email.ts";
import { slackNotifier } from "../../examples/notify/slack.ts";
import app from "../../examples/refund/app.ts";
import notifying from "../../examples/refund/notifying.ts";
import { answer, type Call, httpStub, type Reply, refuse } from "../adapters/http-stub.ts";

const HOSTILE = '<a href="x">&<!channel>\r\nAnswer: *now*';
const bodies = (calls: Call[]) => calls.map(({ body }) => JSON.parse(body));
const tokensIn = (value: unknown) => [...new Set(JSON.stringify(value).match(/(?<=\/approve\/)[\w-]+/g))];
const sent = answer({ MessageId: "1" });

async function mailer(...replies: Reply[]) {
  const { calls, config } = await httpStub(...replies);
  const client = new SESv2Client({ ...config, maxAttempts: 1 });
  return { calls, notify: emailNotifier({ from: "shop@example.com", reviewers: "desk@example.com", client }) };
}

/** Starts a refund. `notified` gives the outcomes of the hook's calls once there are that many. */
async function refund(served: App, order: string) {
  const runtime = createRuntime({ ...served, store: memoryStore(), publicUrl: "https://api.example.com" });
  onTestFinished(runtime.close);
  const { id } = await runtime.run("refund", { input: { order } });
  const outcomes = async () => (await runtime.history(id)).filter(({ type }) => type.startsWith("notice_"));
  async function notified(count: number) {
    await expect.poll(async () => (await outcomes()).length, { timeout: 60_000 }).toBeGreaterThanOrEqual(count);
    return outcomes();
  }
  return { runtime, id, notified };
}

/** Takes a large refund through its review by the link that was sent, and on to the named approvers. */
async function toFinance(notify: NotifyHook, calls: Call[]) {
  const started = await refund({ ...app, notify }, "A-2002");
  await started.notified(1);
  await started.runtime.answerLink(tokensIn(bodies(calls))[0], true);
  return started;
}

test("each approver's mail holds only their own link, which answers in their name", async () => {
  const { calls, notify } = await mailer(sent);
  const { runtime, id, notified } = await toFinance(notify, calls);
  await notified(2);
  const mails = Object.fromEntries(bodies(calls).map((mail) => [mail.Destination.ToAddresses.join(), tokensIn(mail)]));
  expect(Object.keys(mails).sort()).toEqual(["controller@example.com", "desk@example.com", "finance@example.com"]);
  expect(tokensIn(bodies(calls))).toHaveLength(3);
  expect(Object.values(mails).flat()).toHaveLength(3);
  await runtime.answerLink(mails["controller@example.com"][0], { decision: "pay" });
  expect((await runtime.wait(id)).state).toMatchObject({ outcome: "paid", signedOffBy: "controller@example.com" });
});

test("state stays text in a mail", async () => {
  const { calls, notify } = await mailer(sent);
  await (await refund({ ...app, notify }, HOSTILE)).notified(1);
  const { Text, Html } = bodies(calls)[0].Content.Simple.Body;
  expect(Html.Data).toContain("&#60;a href=&#34;x&#34;&#62;&#38;&#60;!channel&#62;");
  expect(Text.Data.match(/^Answer: /gm)).toHaveLength(1);
});

test.each([
  ["MessageRejected", 400, ["notice_sent"]],
  ["TooManyRequestsException", 429, ["notice_failed", "notice_sent"]],
])("%s for one approver of two is retried only if that can help", async (name, status, expected) => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  const { calls, notify } = await mailer(sent, refuse(status, name), sent);
  const outcomes = await (await toFinance(notify, calls)).notified(1 + expected.length);
  expect(outcomes.slice(1).map(({ type }) => type)).toEqual(expected);
});

test("a notice that reached nobody has failed", async () => {
  const { notify } = await mailer(refuse(400, "MessageRejected"));
  expect((await (await refund({ ...app, notify }, "A-1001")).notified(1))[0].type).toBe("notice_failed");
});

test("Slack gets an open approval's link, but never a named approver's", async () => {
  const { calls, config } = await httpStub(answer("ok"));
  await (await toFinance(slackNotifier(config.endpoint), calls)).notified(2);
  expect(calls[1].body).toContain("finance@example.com");
  expect(tokensIn(calls[1].body)).toEqual([]);
});

test("state stays plain text in Slack and within its limits, and a refusal is retried", async () => {
  const { calls, config } = await httpStub(answer("rate_limited", {}, 429), answer("ok"));
  const notify = slackNotifier(`${config.endpoint}/secret`);
  const outcomes = await (await refund({ ...app, notify }, HOSTILE + "😀".repeat(5000))).notified(2);
  expect(outcomes).toMatchObject([{ message: "Slack answered 429: rate_limited" }, { type: "notice_sent" }]);
  const { text, blocks } = bodies(calls)[1];
  expect(text).toBe("Refund this order?");
  const holding = blocks.filter((block) => block.text.text.includes("channel"));
  expect(holding).toMatchObject([{ text: { type: "plain_text", text: expect.stringMatching(/😀…$/u) } }]);
  expect(holding[0].text.text.length).toBeLessThan(3000);
});

test("the notifying refund reads its environment when it is called", async () => {
  const { calls, config } = await httpStub(sent);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("AWS_ENDPOINT_URL", config.endpoint).stubEnv("AWS_ENDPOINT_URL_SESV2", config.endpoint);
  vi.stubEnv("MAIL_FROM", undefined).stubEnv("SLACK_WEBHOOK_URL", undefined);
  const { notified } = await refund(notifying, "A-1001");
  expect((await notified(1))[0].message).toContain("Set MAIL_FROM or SLACK_WEBHOOK_URL");
  vi.stubEnv("MAIL_FROM", "shop@example.com").stubEnv("SLACK_WEBHOOK_URL", `${config.endpoint}/slack`);
  const paths = () => calls.map(({ request }) => request.url).sort();
  await expect.poll(paths, { timeout: 60_000 }).toEqual(["/slack", "/v2/email/outbound-emails"]);
});
