import type { Notice, NotifyHook } from "milepost";
import { shorten, wordingOf } from "./wording.ts";

/** Slack takes 50 blocks, and 3,000 characters in each. */
const MOST_DETAILS = 40;

const escapeSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack finds no mention, link or formatting in plain text. */
const plain = (text: string): object => ({ type: "section", text: { type: "plain_text", text, emoji: false } });

/** A named approver's link would let the whole channel answer in their name, so it is never posted. */
function callToAnswer({ runId, interrupt: { approvers }, links: [link] }: Notice): object {
  if (approvers || !link) return plain(shorten(`Run ${runId} waits for one of: ${approvers?.join(", ")}`, 1000));
  return { type: "section", text: { type: "mrkdwn", text: `<${escapeSlack(link.url)}|Answer>`, verbatim: true } };
}

/** Posts to an incoming webhook. Anyone in its channel can answer an approval that names no approvers. */
export function slackNotifier(webhookUrl: string): NotifyHook {
  return async (notice, { signal }) => {
    // What `fetch` throws for a bad address quotes it, and the address is a secret.
    if (!URL.canParse(webhookUrl)) throw new Error("The Slack webhook is not a URL.");
    const { title, details } = wordingOf(notice);
    const lines = details.slice(0, MOST_DETAILS).map(([name, value]) => `${name}: ${value}`);
    const response = await fetch(webhookUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        text: escapeSlack(title),
        blocks: [plain(title), ...lines.map(plain), callToAnswer(notice)],
        unfurl_links: false,
      }),
      signal,
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`Slack answered ${response.status}: ${shorten(answer, 200)}`);
  };
}
