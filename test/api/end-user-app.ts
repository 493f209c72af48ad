/** A graph for each place where a run can stand, with a marker in all that its owner may not see. It can be bundled. */
import { approval, child, defineApp, defineGraph, interrupt, signal, sum } from "milepost";
import * as z from "zod";

/** It is in hidden fields, errors and patches, and in the names of nodes, approvers and hidden fields. */
export const HIDDEN = "HIDDEN";

const state = {
  title: z.string().default(""),
  shown: z.string().default(""),
  more: z.string().default(""),
  secret: z.string().default(HIDDEN),
  [`${HIDDEN}_people`]: z.array(z.string()).default([`${HIDDEN}-1`, `${HIDDEN}-2`]),
  yes: z.boolean().default(false),
  result: z.looseObject({}).optional(),
  tokens: sum(),
};
const endUsers = { read: ["title", "shown", "more"], signals: ["go"], may: ["answer", "cancel", "delete"] };

function fail({ secret }) {
  throw new Error(`No ${secret}`, { cause: { code: secret } });
}

/** A chunk names its node, so this one's name has no marker. */
function first({ title }, ctx) {
  ctx.emit(title);
  return { shown: title, secret: `${HIDDEN}-patch`, tokens: 5 };
}

function graph(id, later, rest = {}) {
  const nodes = { first, ...Object.fromEntries(later.map((node, index) => [`${HIDDEN}_${index}`, node])) };
  const names = ["start", ...Object.keys(nodes), "end"];
  const edges = Object.fromEntries(names.slice(1).map((name, index) => [names[index], name]));
  const lookup = ["title", "secret"];
  return defineGraph(id, { state, input: ["title"], lookup, endUsers, nodes, edges, ...rest } as never);
}

const awaits = (name) => signal(name, { into: "yes" });
const starts = (id) => child(id, { input: ["title"], into: "result" } as never);
const approvers = { field: `${HIDDEN}_people` };
/** Two of these are too large for one reply. */
const half = (title) => title + "x".repeat(3_100_000);

/** Version 2 cannot migrate the runs of `blocked` and `stranded`. */
export function appAt(version: 1 | 2) {
  const migrating = version === 2 ? { migrations: [{ version, state: fail }] } : {};
  return defineApp({
    graphs: [
      graph("completed", []),
      graph("failed", [fail]),
      graph("asking", [({ title, secret }) => interrupt(title, { answer: z.boolean(), patch: { secret } })]),
      graph("readOnly", [({ secret }) => interrupt(secret)], { endUsers: { read: endUsers.read } }),
      graph("approving", [approval({ into: "yes", details: ["secret"], approvers } as never)]),
      graph("voting", [approval({ into: "yes", details: ["secret"], approvers, quorum: 2 } as never)]),
      graph("overBudget", [first], { budgets: [{ field: "tokens", max: 1, onExceed: "pause" }] }),
      graph("sleeping", [awaits("go"), awaits(`${HIDDEN}_signal`)]),
      graph("parent", [starts("completed"), starts("closed")]),
      graph("closed", [fail], { endUsers: undefined }),
      graph("large", [({ title }) => ({ shown: half(title) }), ({ title }) => ({ more: half(title) }), awaits("go")]),
      graph("blocked", [awaits("go")], migrating),
      graph("stranded", [fail], migrating),
    ],
  });
}

export default appAt(1);
