/**
 * What a caller may do and see. A reader gets the operations as they are, and everyone else gets them narrowed by what
 * each row of the table says. Both front doors and the library come through here.
 */
import type { Caller, RunView } from "../../../run/model/public-types.ts";
import type { Access } from "../definition.ts";
import { type Operations, type Untyped, withCheck } from "../index.ts";
import { givesRun, HELPERS, OPERATIONS, type OperationName } from "../table.ts";
import { closedToEndUsers, forEndUser, forWriter } from "./refusals.ts";
import { isStarter, withheld } from "./views.ts";

type Narrow = (row: Access, perform: Untyped, name: string) => Untyped;

/** A malformed request is refused first and in full, since that says nothing of any run. */
function narrowEach(all: Operations, narrow: Narrow): Operations {
  const narrowed = (name: string, row: Access): Untyped => narrow(row, all[name as "get"] as Untyped, name);
  return Object.fromEntries([
    ...Object.entries(HELPERS).map(([name, row]) => [name, narrowed(name, row)]),
    ...Object.entries(OPERATIONS).map(([name, row]) => [name, withCheck(row, narrowed(name, row))]),
  ]);
}

function asEndUser(all: Operations, by: Caller, mayRead: boolean): Operations {
  const user = all.endUser(by, mayRead);
  return narrowEach(all, ({ endUsers }, perform) => (...args) => {
    if (typeof endUsers !== "function") return Promise.reject(closedToEndUsers());
    const result = (endUsers as Untyped)(user, perform, ...args);
    // A stream is no promise, and rewords its own refusals.
    return result instanceof Promise ? result.catch((error) => Promise.reject(forEndUser(error, user.name))) : result;
  });
}

/** Only whoever started a run sees more than its summary. A fork has no starter, and an end user's run is theirs. */
function asWriter(all: Operations, by: Caller): Operations {
  const shown = async (run: RunView): Promise<object> =>
    run.owner === undefined && (await isStarter(by, () => all.starterOf(run.id))) ? run : withheld(run);
  return narrowEach(all, ({ telling }, perform, name) => async (...args) => {
    const result = await perform(...args).catch((error) => Promise.reject(forWriter(error, telling)));
    if (name !== "wait" && !(name in OPERATIONS && givesRun(name as OperationName))) return result;
    const given = result as RunView | { run: RunView };
    return "run" in given ? { ...given, run: await shown(given.run) } : shown(given);
  });
}

/**
 * The operations for one request, whose route's right the front door has checked. Their results have the members that
 * this caller may see, which may be fewer than the types say.
 */
export function operationsFor(all: Operations, by: Caller, mayRead: boolean): Operations {
  if (by.endUser !== undefined) return asEndUser(all, by, mayRead);
  return mayRead ? all : asWriter(all, by);
}
