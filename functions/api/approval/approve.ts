/** The public route. It sets one answer, and shows nothing of the run but the question. */
import { ANSWER } from "../../../shared/api/endpoints.ts";
import { ERROR_STATUS, MilepostError } from "../../../shared/base/errors.ts";
import { withoutState } from "../../../shared/engine/operations/access/refusals.ts";
import { badRequest, checked } from "../../../shared/engine/operations/input.ts";
import { accepts, type Call, json, type Reply } from "../call.ts";
import { parseJson } from "../input.ts";
import { problem, refusalFor } from "../problem.ts";
import { endingPage, receiptPage, tooLatePage } from "./ending.ts";
import { FormError, type Reading } from "./form/faults.ts";
import { ADD, type Typed } from "./form/field.ts";
import { LINK_HEADERS } from "./page.ts";
import { pageForm, readPosted, typedIn } from "./posted.ts";
import { questionPage } from "./question.ts";

const FORM_TYPE = /^(application\/x-www-form-urlencoded|multipart\/form-data)\b/i;
/** It bounds how deep the rows that one post asks for can nest. */
const LONGEST_NAME = 300;

/** Browsers list them best first. */
const languagesOf = (call: Call): string[] =>
  (call.header("accept-language") ?? "").split(",", 10).map((each) => each.replace(/;.*/, "").trim());

async function show(call: Call, token: string): Promise<Reply> {
  const link = await call.operations.viewLink(token);
  return link.status === "open" ? questionPage(link, languagesOf(call)) : endingPage(link.status);
}

async function answerByJson({ operations }: Call, token: string, bytes: Uint8Array): Promise<Reply> {
  // An unknown or spent link says so, whatever the body.
  const isOpen = (await operations.viewLink(token)).status === "open";
  const { value } = isOpen ? checked(ANSWER, parseJson(bytes), "body") : { value: null };
  if (value === undefined) throw badRequest('The body needs a value, such as {"value": true}.');
  await operations.answerLink(token, value);
  return json(200, { accepted: true });
}

async function answerByForm(call: Call, token: string, read: () => Promise<Typed>): Promise<Reply> {
  const sent: { typed?: Typed; reading?: Reading } = {};
  async function again(status: number, faults?: FormError["faults"]): Promise<Reply> {
    const link = await call.operations.viewLink(token);
    if (link.status !== "open") return tooLatePage(link.status);
    const added = sent.typed?.get(ADD)?.slice(0, LONGEST_NAME);
    return questionPage(link, languagesOf(call), status, { typed: sent.typed, added: added ? [added] : [], faults });
  }
  try {
    const typed = await read();
    sent.typed = typed;
    if (typed.has(ADD)) return await again(200);
    const receipt = await call.operations.answerForm(token, (interrupt) => {
      sent.reading = readPosted(pageForm(interrupt), typed);
      return sent.reading.value;
    });
    return receiptPage(receipt, languagesOf(call));
  } catch (thrown) {
    const refusal = thrown instanceof MilepostError ? withoutState(thrown) : thrown;
    const error = sent.reading?.explain(refusal) ?? refusal;
    if (error instanceof FormError) return again(400, error.faults);
    if (!(error instanceof MilepostError) || ![400, 410, 413].includes(ERROR_STATUS[error.code])) throw thrown;
    return again(ERROR_STATUS[error.code], [{ message: error.message }]);
  }
}

export async function approve(key: string, call: Call): Promise<Reply> {
  const token = call.params.token ?? "";
  const type = call.header("content-type") ?? "";
  const isPost = key.startsWith("POST ");
  let isPage = isPost ? FORM_TYPE.test(type) : accepts(call, "text/html") || !accepts(call, "application/json");

  async function answer(): Promise<Reply> {
    if (!isPost) return isPage ? show(call, token) : json(200, await call.operations.viewLink(token));
    const reading = call.bytes();
    // curl calls JSON a form too. A real form would have encoded the brace.
    const first = await reading.then((bytes) => bytes[0], String);
    isPage &&= first !== "{".charCodeAt(0);
    if (isPage) return answerByForm(call, token, async () => typedIn(await reading, type));
    return answerByJson(call, token, await reading);
  }

  const result = await answer().catch((error) => {
    const refusal = refusalFor(error, key, call.observer);
    if (!isPage) return problem(withoutState(refusal));
    return endingPage(refusal.code === "unknown_link" ? "unknown" : "fault", ERROR_STATUS[refusal.code]);
  });
  return { ...result, headers: { ...result.headers, ...LINK_HEADERS } };
}
