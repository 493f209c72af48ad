/** What HTTP adds to the operations: the parts of a query that say how to answer, and the names of the answers' schemas. */
import * as z from "zod";
import type { Operation } from "../engine/operations/definition.ts";
import { STREAM_ID } from "../engine/operations/position.ts";
import { OPERATION_NAMES, OPERATIONS, type OperationName } from "../engine/operations/table.ts";
import { MAX_WAIT_SECONDS } from "./replies.ts";
import type { ReplyName } from "./reply-schemas.ts";

const count = (description: string) =>
  z.int("must be a whole number, 0 or more").describe(description).meta({ minimum: 0 }).optional();
const flag = (description: string) => z.boolean("must be true or false").describe(description).optional();

const wait = z
  .number(`must be a number of seconds from 0 to ${MAX_WAIT_SECONDS}`)
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .describe("Holds the answer for up to this many seconds, until the run is no longer `running`.")
  .optional();
const redirect = flag("With `false`, an answer that would be a 303 is a 300, which no client follows by itself.");

export const QUERIES = {
  get: { wait, interrupts: count("The most open interrupts to list. The default is all that fit.") },
  state: { step: count("The state after this step. 0 is the start."), redirect },
  export: { redirect },
  events: {
    after: z
      .string()
      .regex(STREAM_ID, "must be a whole number, 0 or more, or a run's position")
      .describe("The `sequence` of the last event seen, or a run's `position`.")
      .optional(),
    afterChunk: count("For a stream: the `number` of the last chunk seen."),
    chunks: flag("For a stream: `false` leaves out what nodes emit."),
  },
};

export const ANSWER = z.object({ value: z.unknown().describe("The answer.") });

export interface Endpoint extends Operation<unknown, ReplyName | null> {
  readonly name: OperationName;
  readonly method: string;
  readonly query: z.ZodObject;
}

export const ENDPOINTS = OPERATION_NAMES.map((name): Endpoint => {
  const operation = OPERATIONS[name];
  const method = operation.route.split(" ")[0] as string;
  const waits = Object.values(operation.replies).some((reply) => reply === "Written" || reply === "Accepted");
  const query = { ...(waits && { wait }), ...(method !== "POST" && operation.input?.()), ...QUERIES[name as "get"] };
  // A public route reads no query: mail systems add to the links that they pass on.
  return { ...operation, name, method, query: z.object(operation.right === "public" ? {} : query) };
});
