/**
 * Every operation. Its key here is its name in the runtime, the client, direct invocation and OpenAPI. A row is closed to
 * end users unless it has `endUsers`.
 */
import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { specJsonSchema } from "../../graph/compile/spec-schema.ts";
import type { Caller } from "../../run/model/public-types.ts";
import type { Context } from "../journal/context.ts";
import { folderOf, putBlob } from "../journal/slots.ts";
import { EndUser } from "./access/end-user.ts";
import * as ownReads from "./access/own-reads.ts";
import * as ownWrites from "./access/own-writes.ts";
import { sendCallback, viewCallback } from "./callbacks.ts";
import { cancel, erase } from "./cancel.ts";
import { helper, operation } from "./definition.ts";
import { exportRun } from "./deploy-check.ts";
import { eventPage } from "./events.ts";
import { fork, stateAt } from "./fork.ts";
import { listGraphs, shapeByHash, shapeOfGraph, submitGraph } from "./graphs.ts";
import { inbox } from "./inbox.ts";
import { limitsType, objectType, pageTypes, patchType, pathType, runIdType, textType } from "./input.ts";
import { addresseeOfKey } from "./key-holder.ts";
import { answerForm, answerLink, createLink, viewLink } from "./links.ts";
import { list } from "./list.ts";
import { listTypes } from "./list-options.ts";
import { redrive } from "./redrive.ts";
import { resume } from "./resume.ts";
import { signal } from "./signal.ts";
import { start, starterOf } from "./start.ts";
import { streamRun } from "./stream.ts";
import { getRun, wait } from "./wait.ts";

const interruptId = (): z.ZodString => textType().describe("From the run's `interrupts`.");

export const OPERATIONS = {
  start: operation("POST /graphs/{graph}/runs", "start", start, {
    summary: "Start a run. The same runId and input again give 200.",
    replies: { 200: "Written", 201: "Written" },
    invocable: true,
    endUsers: ownWrites.start,
    input: () => ({
      input: objectType("A patch over the state's defaults."),
      runId: runIdType(),
      limits: limitsType(),
      traceparent: z
        .string()
        .describe("The W3C trace context to continue, in place of the traceparent header.")
        .optional(),
    }),
  }),
  /** One page. */
  list: operation("GET /runs", "read", list, {
    summary: "List runs, newest first.",
    replies: { 200: "RunPage" },
    endUsers: ownReads.list,
    input: listTypes,
  }),
  get: operation("GET /runs/{id}", "read", getRun, {
    summary: "Read a run.",
    replies: { 200: "Shown" },
    endUsers: ownReads.run,
  }),
  events: operation("GET /runs/{id}/events", "read", eventPage, {
    summary: "Read a page of history, or stream it. A stream gives 204 once a finished run has nothing more.",
    replies: { 200: "EventPage", 204: null },
    endUsers: ownReads.events,
  }),
  state: operation("GET /runs/{id}/state", "read", null, {
    summary: "Read the bare state, or with step, the state at that step.",
    replies: { 200: "State", 300: "Copy", 303: "Copy" },
    endUsers: true,
  }),
  /** A run as data, which `milepost check` tries against a new app. */
  export: operation("GET /runs/{id}/export", "read", exportRun, {
    summary: "Read a run as data, to check it against a new app.",
    replies: { 200: "Document", 300: "Copy", 303: "Copy" },
  }),
  /** One page. */
  inbox: operation("GET /inbox", "read", inbox, {
    summary: "List what waits for an answer.",
    replies: { 200: "InboxPage" },
    input: () => ({ ...pageTypes(), approver: textType(LIMITS.approverLength).optional() }),
  }),
  graphs: operation("GET /graphs", "read", listGraphs, {
    summary: "List the deployed graphs.",
    replies: { 200: "GraphList" },
  }),
  graph: operation("GET /graphs/{graph}", "read", shapeOfGraph, {
    summary: "Read a graph's shape.",
    replies: { 200: "Shape" },
  }),
  shape: operation("GET /shapes/{hash}", "read", shapeByHash, {
    summary: "Read a shape by its hash.",
    replies: { 200: "Shape" },
  }),
  openApi: operation("GET /openapi.json", "read", null, {
    summary: "Read this document.",
    replies: { 200: "Document" },
  }),
  specSchema: operation("GET /spec.schema.json", "read", specJsonSchema, {
    summary: "Read the JSON Schema of a graph spec.",
    replies: { 200: "Document" },
  }),
  resume: operation("POST /runs/{id}/resume", "resume", resume, {
    summary:
      "Answer an interrupt, or vote on one that has a quorum. The same answer again gives 200, and any other 409.",
    replies: { 200: "Written" },
    invocable: true,
    endUsers: ownWrites.resume,
    input: () => ({
      interruptId: interruptId(),
      value: z.unknown().describe("The answer.").optional(),
      patch: patchType(),
    }),
  }),
  signal: operation("POST /runs/{id}/signals/{name}", "signal", signal, {
    summary: "Send a signal. One that comes early is kept, unless its node has keep: false.",
    replies: { 202: "Accepted" },
    invocable: true,
    endUsers: ownWrites.signal,
    input: () => ({
      value: z.unknown().describe("The message.").optional(),
      id: textType().describe("A signal with an id that the run has seen counts once.").optional(),
      path: pathType().describe("For a node inside a map: the branch that it is for, such as `each[3]`.").optional(),
    }),
  }),
  cancel: operation("POST /runs/{id}/cancel", "cancel", cancel, {
    summary: "Cancel a run. A finished run is returned as it is.",
    replies: { 200: "Written" },
    invocable: true,
    endUsers: ownWrites.cancel,
    input: () => ({ force: z.boolean().describe("Skips or stops the undo path.").optional() }),
  }),
  createLink: operation("POST /runs/{id}/links", "admin", createLink, {
    summary: "Make a link that answers one interrupt.",
    replies: { 201: "Link" },
    // It lists the approvers, who may come from the state.
    telling: {
      invalid_request:
        "Give the interruptId of an open interrupt and, if that names approvers, one of them as approver.",
    },
    input: () => ({
      interruptId: interruptId(),
      approver: textType(LIMITS.approverLength).describe("Who the link speaks for.").optional(),
    }),
  }),
  redrive: operation("POST /runs/{id}/redrive", "admin", redrive, {
    summary: "Continue a failed run from the node that failed, or an undo path that stopped.",
    replies: { 200: "Written" },
    input: () => ({ patch: patchType(), limits: limitsType() }),
  }),
  fork: operation("POST /runs/{id}/fork", "admin", fork, {
    summary: "Start a new run from a step of this one.",
    replies: { 201: "Written" },
    input: () => ({
      step: z.int().min(0, "must be a whole number, 0 or more").describe("The fork goes on after this step."),
      patch: patchType(),
      runId: runIdType(),
      limits: limitsType(),
    }),
  }),
  delete: operation("DELETE /runs/{id}", "admin", erase, {
    summary: "Erase a finished run.",
    replies: { 204: null },
    endUsers: ownWrites.erase,
  }),
  /** Stores a spec that uses only what the app lists under `submitted`. */
  submitGraph: operation("POST /graphs", "admin", submitGraph, {
    summary: "Store a graph spec that uses only what the app allows.",
    replies: { 201: "Graph" },
  }),
  /** Changes nothing. Refusal: `unknown_link`. */
  viewLink: operation("GET /approve/{token}", "public", viewLink, {
    summary: "Show the approval page, or as JSON what the link asks. Changes nothing.",
    replies: { 200: "LinkView" },
  }),
  probeLink: operation("HEAD /approve/{token}", "public", null, {
    summary: "Changes nothing.",
    replies: { 200: null },
  }),
  /** Refusals: `unknown_link`, `link_spent`, `invalid_answer`. */
  answerLink: operation("POST /approve/{token}", "public", answerLink, {
    summary: "Answer through a link, with JSON or the page's form. A spent link gives 410.",
    replies: { 200: "Accepted" },
  }),
  /** Changes nothing. Refusals: `unknown_link`, `link_spent`. */
  viewCallback: operation("GET /callback/{token}", "public", viewCallback, {
    summary: "Say whether a callback URL can still be used. Changes nothing.",
    replies: { 200: "CallbackView" },
  }),
  probeCallback: operation("HEAD /callback/{token}", "public", null, {
    summary: "Changes nothing.",
    replies: { 200: null },
  }),
  /** Returns once the signal is stored. Refusals: `unknown_link`, `link_spent`, `invalid_signal`. */
  sendCallback: operation("POST /callback/{token}", "public", sendCallback, {
    summary:
      "Send the signal of a ctx.signalUrl. The JSON or form body is its value. Once its wait is over, a new body gives 410.",
    replies: { 202: "Accepted" },
  }),
};

/** An address for JSON too large to return, erased with the run. None if the store has no addresses. */
const offload = async ({ store }: Context, runId: string, json: string): Promise<string | undefined> =>
  store.blobs.url?.(await putBlob(store.blobs, folderOf(runId), json));

export const HELPERS = {
  wait: helper(wait, { endUsers: ownReads.run }),
  stream: helper(streamRun, { endUsers: ownReads.stream }),
  // Closed, since a field may once have held what a later step took out of it.
  stateAt: helper(stateAt),
  offload: helper(offload, { endUsers: ownReads.offload }),
  starterOf: helper(starterOf),
  addresseeOfKey: helper(addresseeOfKey),
  answerForm: helper(answerForm),
  endUser: helper((context: Context, by: Caller, mayRead: boolean = true) => new EndUser(context, by, mayRead)),
};

export type OperationName = keyof typeof OPERATIONS;
export const OPERATION_NAMES = Object.keys(OPERATIONS) as OperationName[];

/** Whether it is a write that is answered with the run. */
export const givesRun = (name: OperationName): boolean => Object.values(OPERATIONS[name].replies).includes("Written");
