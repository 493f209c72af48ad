import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { STATUSES } from "../../run/model/public-types.ts";
import type { ListOptions } from "../ports/operations.ts";
import { pageTypes, textType } from "./input.ts";

/** More than a gateway takes in a URL. */
const FIND_CHARACTERS = 10_000;

/** A day begins in UTC. A time needs a zone, since the host's own may not be the caller's. */
const timeType = (): z.ZodType<string> =>
  z.union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 }), z.iso.date()], {
    error: "must be an ISO 8601 day, or a time with its zone, such as 2030-01-31T09:00:00Z",
  });

export const listTypes = (): { [Key in keyof ListOptions]-?: z.ZodType<ListOptions[Key]> } => ({
  ...pageTypes(),
  status: z.enum(STATUSES).describe("Orders the list by when each run got this status.").optional(),
  since: timeType()
    .describe("Runs that got the status at this time or later. With no status: that started then or later.")
    .optional(),
  find: textType(FIND_CHARACTERS).describe("A run's id, key or lookup value, in any case.").optional(),
  owner: textType(LIMITS.approverLength).describe("The name of an end user.").optional(),
});
