/** The reads that are open to end users. */
import type { RunView } from "../../../run/model/public-types.ts";
import { deferred } from "../deferred.ts";
import type { ForEndUsers } from "../definition.ts";
import type { eventPage } from "../events.ts";
import * as listing from "../list.ts";
import type { Visible } from "../list-matcher.ts";
import type { streamRun } from "../stream.ts";
import type { EndUser } from "./end-user.ts";
import { sightOf } from "./readable-state.ts";
import { forEndUser, passOn } from "./refusals.ts";
import { ownItem, ownSummary } from "./views.ts";

/** For an operation that gives the run. */
export async function run<Rest extends unknown[]>(
  user: EndUser,
  perform: (runId: string, ...rest: Rest) => Promise<RunView>,
  runId: string,
  ...rest: Rest
): Promise<object> {
  const own = await user.run(runId);
  return user.view(own, await perform(own.id, ...rest));
}

export const list: ForEndUsers<typeof listing.list> = async (user, _perform, options) => {
  if ((options.owner ?? user.name) !== user.name) return { runs: [] };
  const visible: Visible = (listed) =>
    user.graph(listed.graph).then((open) => open && sightOf(user.context, open.graph, listed));
  const page = await listing
    .listVisible(user.context, { ...options, owner: user.name }, visible)
    .catch(passOn("invalid_request"));
  return { ...page, runs: page.runs.map((each) => ownSummary(user.name, each, each.fields)) };
};

export const events: ForEndUsers<typeof eventPage> = async (user, perform, runId, after) => {
  const { events, next } = await perform((await user.run(runId)).id, after);
  return { events: events.map(ownItem), next };
};

export const stream: ForEndUsers<typeof streamRun> = (user, perform, runId, options) =>
  deferred(
    async () => perform((await user.run(runId)).id, options),
    ownItem,
    (error) => forEndUser(error, user.name),
  );

/** What it stores is a reply, which has been cut down already. */
export const offload = async (
  user: EndUser,
  perform: (runId: string, json: string) => Promise<string | undefined>,
  runId: string,
  json: string,
): Promise<string | undefined> => perform((await user.run(runId)).id, json);
