import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { STATUSES } from "../../run/model/public-types.ts";
import type { ListOptions } from "../ports/operations.ts";
import { pageTypes, textType } from "./input.ts";

export const listTypes = (): { [Key in keyof ListOptions]-?: z.ZodType<ListOptions[Key]> } => ({
  ...pageTypes(),
  status: z.enum(STATUSES).describe("Orders the list by when each run got this status.").optional(),
  since: z.iso.datetime({ offset: true }).describe("With status: runs that got it at this time or later.").optional(),
  find: textType(LIMITS.keyBytes).describe("A run's id, key or lookup value, in any case.").optional(),
  owner: textType(LIMITS.approverLength).describe("The name of an end user.").optional(),
});
