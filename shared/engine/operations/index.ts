/** The table's functions, bound to one engine. Every caller comes through here. */
import * as z from "zod";
import type { Actor } from "../../run/model/public-types.ts";
import type { Context } from "../journal/context.ts";
import type { Bound, Operation } from "./definition.ts";
import { checked } from "./input.ts";
import { HELPERS, OPERATIONS, type OperationName } from "./table.ts";

type Table = typeof OPERATIONS;
export type Performed = {
  [Name in keyof Table as Table[Name]["perform"] extends null ? never : Name]: Bound<Table[Name]["perform"]>;
};

/** What callers can do. A write is stored before it returns, and waits for no node. A refusal is a `MilepostError`. */
export type Operations = Performed & { [Name in keyof typeof HELPERS]: Bound<(typeof HELPERS)[Name]["perform"]> };

export type Untyped = (...args: unknown[]) => Promise<unknown>;

const schemas = new Map<string, z.ZodObject>();

/** The one place where options are checked, whichever way they came. */
export function withCheck({ route, path, input }: Operation, perform: Untyped): Untyped {
  if (!input) return perform;
  return async (...args) => {
    const schema = schemas.get(route) ?? z.object(input());
    schemas.set(route, schema);
    const [options, by] = args.slice(path.length) as [unknown, Actor?];
    // Only the library lets a caller say who acts. Its reads pass over options that they do not know.
    const others = route.startsWith("GET ") ? "any" : by?.via === "library" ? ["by"] : [];
    return perform(...args.with(path.length, checked(schema, options, "request", others)));
  };
}

export function createOperations(context: Context): Operations {
  const bind = (fn: unknown): Untyped => (fn as Untyped | null)?.bind(undefined, context) as Untyped;
  return Object.fromEntries([
    ...Object.entries(HELPERS).map(([name, helper]) => [name, bind(helper.perform)]),
    ...Object.entries<Operation>(OPERATIONS).map(([name, each]) => [name, withCheck(each, bind(each.perform))]),
  ]);
}

/** Calls an operation by its name. `given` is its options, or the body that it takes whole. */
export function perform(all: Operations, name: OperationName, path: unknown[], given: unknown, by: Actor): unknown {
  const { route, input } = OPERATIONS[name];
  return (all[name as keyof Performed] as Untyped)(...path, ...(input || route.startsWith("POST ") ? [given] : []), by);
}
