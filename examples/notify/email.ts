import { type Message, SESv2Client, SESv2ServiceException, SendEmailCommand } from "@aws-sdk/client-sesv2";
import type { Notice, NotifyHook } from "milepost";
import * as z from "zod";
import { type Wording, wordingOf } from "./wording.ts";

export interface EmailOptions {
  /** An identity that SES has verified. */
  readonly from: string;
  /** Gets the link of an approval that names no approvers. */
  readonly reviewers: string;
  /** @default an approver's name is their address */
  readonly addressOf?: (approver: string) => string | undefined;
  readonly client?: SESv2Client;
}

type Link = Notice["links"][number];

const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
const utf8 = (Data: string): { Data: string; Charset: string } => ({ Data, Charset: "UTF-8" });

function messageOf({ title, details }: Wording, { url, expiresAt }: Link): Message {
  const warning = `Whoever has this link can answer, so do not forward it. It expires at ${expiresAt}.`;
  const rows = details.map(([name, value]) => `<tr><th align="left">${escapeHtml(name)}<td>${escapeHtml(value)}`);
  const html = `<h2>${escapeHtml(title)}</h2><table>${rows.join("")}</table><p><a href="${escapeHtml(url)}">Answer</a><p>${warning}`;
  const text = [title, "", ...details.map(([name, value]) => `${name}: ${value}`), "", `Answer: ${url}`, warning];
  return { Subject: utf8(title), Body: { Text: utf8(text.join("\n")), Html: utf8(html) } };
}

const isBadAddress = (error: unknown): boolean =>
  error instanceof RangeError ||
  (error instanceof SESv2ServiceException && ["MessageRejected", "BadRequestException"].includes(error.name));

/** Sends each approver a mail that holds only their own link. It needs `ses:SendEmail`. */
export function emailNotifier(options: EmailOptions): NotifyHook {
  const { from, reviewers, addressOf = (approver) => approver, client = new SESv2Client() } = options;
  return async (notice, { signal }) => {
    const wording = wordingOf(notice);
    async function send(link: Link): Promise<void> {
      const { data: to } = z
        .email()
        .safeParse(link.approver === undefined ? reviewers : addressOf(link.approver.trim()));
      if (!to) throw new RangeError(`There is no mail address for ${link.approver ?? "the reviewers"}.`);
      const mail = { FromEmailAddress: from, Destination: { ToAddresses: [to] } };
      await client.send(new SendEmailCommand({ ...mail, Content: { Simple: messageOf(wording, link) } }), {
        abortSignal: signal,
      });
    }
    const results = await Promise.allSettled(notice.links.map(send));
    const faults: Error[] = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    // A throw sends every mail again, and one approver is enough, so a bad address among good ones is only logged.
    const fault = faults.length === results.length ? faults[0] : faults.find((error) => !isBadAddress(error));
    if (fault) throw fault;
    if (faults.length > 0) console.warn(`Run ${notice.runId}: ${faults.length} of the approvers cannot be mailed.`);
  };
}
