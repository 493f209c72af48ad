/** The answers, for the OpenAPI document. Nothing is checked against them at run time. */
import * as z from "zod";
import { ERROR_STATUS } from "../base/errors.ts";
import { STATUSES } from "../run/model/public-types.ts";

export type ReplyName = keyof ReturnType<typeof replySchemas>;

export function replySchemas() {
  const text = z.string();
  const time = z.string().meta({ format: "date-time" });
  const object = z.looseObject({});
  const cursor = text.describe("Absent on the last page.").optional();
  const fullUrl = text.describe("Where the whole item is, when its large members had to be left out.").optional();
  const position = text.describe("A stream with this as its `after` gives only what came later.");
  const Cause = z.object({
    name: text.optional(),
    message: text,
    code: z.union([text, z.number()]).optional(),
    status: z.int().optional(),
    get cause() {
      return Cause.optional();
    },
  });
  const error = z.object({
    code: text,
    message: text,
    node: text.optional(),
    path: text.optional(),
    cause: Cause.optional().describe("What the node threw."),
    cutOff: z
      .array(z.object({ node: text, path: text.optional(), idempotencyKey: text }))
      .describe("The `atMostOnce` steps that a redrive would run again.")
      .optional(),
  });
  const Interrupt = z.object({
    id: text,
    kind: z.enum(["interrupt", "approval", "budget"]),
    node: text,
    path: text.describe("The subgraph or branch.").optional(),
    reason: z.unknown().describe("What the person is shown.").optional(),
    answer: object.describe("The JSON Schema of the answer.").optional(),
    prefill: z.unknown().describe("What the form is filled with.").optional(),
    approvers: z.array(text).optional(),
    quorum: z.int().describe("How many of the approvers must vote yes.").optional(),
    votes: z.array(z.object({ by: text, value: z.boolean(), at: time })).optional(),
    createdAt: time,
    expiresAt: time.optional(),
    fullUrl,
  });
  const RunSummary = z.object({
    id: text,
    graph: text,
    status: z.enum(STATUSES),
    createdAt: time,
    updatedAt: time,
    owner: text.describe("The end user whose run it is.").optional(),
  });
  const Listed = RunSummary.extend({
    fields: z
      .record(text, z.union([text, z.number()]))
      .describe("The graph's key and lookup fields.")
      .optional(),
    error: error.pick({ code: true, node: true }).optional(),
  });
  const Event = z.looseObject({ sequence: z.int(), type: text, at: time, fullUrl });
  const Graph = z.object({ id: text, shape: text.describe("The hash of the graph's shape.") });
  const Run = RunSummary.extend({
    shape: text,
    position,
    next: z.array(text),
    state: object.optional(),
    stateUrl: text.describe("In place of a `state` too large for one reply.").optional(),
    steps: z.int(),
    visits: z.record(text, z.int()),
    interrupts: z.array(Interrupt),
    interruptsOmitted: z.int().describe("How many open interrupts were left out. The inbox lists them.").optional(),
    signals: z.array(text).describe("The signals that the run waits for.").optional(),
    wakesAt: time.optional(),
    error: error.optional(),
    undoError: error.optional(),
    parent: text.describe("The run whose child node started this one.").optional(),
    awaiting: z
      .array(z.object({ node: text, path: text.optional(), child: text.optional(), pool: text.optional() }))
      .describe("The first 100 steps that wait for a child run, or for a slot in a pool.")
      .optional(),
    forkedFrom: z.object({ runId: text, step: z.int() }).optional(),
  });
  const WithheldRun = RunSummary.extend({
    position,
    withheld: z.literal(true),
    interrupts: z.array(Interrupt).max(0),
  }).describe("For a caller who did not start the run, and is not known to have the read right.");
  const OwnRun = Run.pick({ id: true, graph: true, status: true, createdAt: true, updatedAt: true })
    .extend({
      position,
      state: object.describe("The fields in the graph's `endUsers.read`.").optional(),
      stateUrl: Run.shape.stateUrl,
      interrupts: z.array(Interrupt.omit({ node: true, path: true, approvers: true, quorum: true, votes: true })),
      interruptsOmitted: z.int().optional(),
      error: error.pick({ code: true }).optional(),
    })
    .describe("What an end user sees of a run of theirs.");
  return {
    Cause,
    Interrupt,
    RunSummary,
    Event,
    Graph,
    Run,
    WithheldRun,
    OwnRun,
    Shown: z.union([Run, OwnRun]),
    Written: z.union([Run, WithheldRun, OwnRun]),
    RunPage: z.object({ runs: z.array(Listed), cursor }),
    InboxPage: z.object({ items: z.array(Interrupt.extend({ runId: text, graph: text })), cursor }),
    EventPage: z.object({ events: z.array(Event), next: z.int().describe("The next page's `after`.").optional() }),
    State: z.union([
      object,
      z.object({ step: z.int(), state: object, path: text.optional(), scope: object.optional() }),
    ]),
    GraphList: z.object({ graphs: z.array(Graph) }),
    Shape: z.object({
      root: text,
      graphs: z.record(text, z.object({ spec: object, subgraphs: z.record(text, text) })),
    }),
    Link: z.object({ url: text, expiresAt: time }),
    LinkView: z.object({
      status: z.enum(["open", "answered", "expired", "cancelled"]),
      approver: text.optional(),
      interrupt: Interrupt.optional(),
    }),
    CallbackView: z.object({ status: z.literal("open") }),
    Accepted: z.object({ accepted: z.literal(true), position: position.optional() }),
    Copy: z.object({ url: text.describe("A short-lived address of an answer too large for one reply.") }),
    Document: object.extend({}),
    Problem: z.object({
      title: text,
      status: z.int(),
      code: z.enum(Object.keys(ERROR_STATUS)),
      detail: text,
      runId: text.describe("With key_in_use: the run that holds the key.").optional(),
      issues: z.array(z.object({ code: text, path: text, message: text })).optional(),
    }),
  };
}
