import { defineApp, type NotifyHook } from "milepost";
import { emailNotifier } from "../notify/email.ts";
import { slackNotifier } from "../notify/slack.ts";
import app from "./app.ts";

function hooksFromEnvironment(): NotifyHook[] {
  const { MAIL_FROM: from, MAIL_REVIEWERS: reviewers, SLACK_WEBHOOK_URL: webhook } = process.env;
  const hooks = [
    ...(from ? [emailNotifier({ from, reviewers: reviewers ?? from })] : []),
    ...(webhook ? [slackNotifier(webhook)] : []),
  ];
  if (hooks.length === 0) throw new Error("Set MAIL_FROM or SLACK_WEBHOOK_URL, or serve app.ts, which has no hook.");
  return hooks;
}

/**
 * The refund app, with notices by mail, Slack or both. The hook is always there and reads the environment when it is
 * called: on AWS the dispatcher decides that a notice is owed, but only the node function has these variables.
 */
export default defineApp({
  ...app,
  async notify(notice, ctx) {
    const results = await Promise.allSettled(hooksFromEnvironment().map((hook) => hook(notice, ctx)));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  },
});
