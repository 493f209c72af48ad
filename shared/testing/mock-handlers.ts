/** Copies an app with other handlers. Specs and hashes stay as they are. */

import { MilepostError, quote } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { wrapIn } from "../engine/app/around.ts";
import type { App } from "../engine/app/define-app.ts";
import { withHandlers } from "../engine/app/with-handlers.ts";
import { type GraphNode, graphsWithin } from "../graph/model/graph.ts";
import type { Handler } from "../graph/model/handler.ts";

/** By node name, at any depth, or by `graph/node` where two graphs share a name. */
export type Handlers = Readonly<Record<string, Handler>>;

export function nodesOf({ graphs, submitted }: App): (GraphNode & { graph: string })[] {
  const all = [...graphs, ...Object.values(submitted?.subgraphs ?? {})].flatMap((graph) => [...graphsWithin(graph)]);
  return all.flatMap(({ id, nodes }) => Array.from(nodes.values(), (node) => ({ ...node, graph: id })));
}

/** A misspelt name would leave the real handler running, or a run waiting, without a word. */
export function checkNames(option: string, given: object, known: readonly string[]): void {
  const stray = Object.keys(given).find((name) => !known.includes(name));
  if (stray === undefined) return;
  const names = [...new Set(known)].slice(0, 40).join(", ") || "none";
  throw new MilepostError("invalid_request", `There is no ${quote(stray)} for ${option}. Use one of: ${names}.`);
}

export function mockHandlers(app: App, handlers: Handlers, wrap: (handler: Handler) => Handler): App {
  const { submitted } = app;
  const actions = nodesOf(app).filter(({ handler }) => handler);
  checkNames("handlers", handlers, [
    ...actions.map(({ spec }) => spec.name),
    ...Object.keys(submitted?.handlers ?? {}),
    ...actions.map(({ graph, spec }) => `${graph}/${spec.name}`),
  ]);
  const stray = Object.keys(handlers).find((name) => typeof handlers[name] !== "function");
  if (stray) throw new MilepostError("invalid_request", `The handler for ${quote(stray)} must be a function.`);

  // The hook goes inside `wrap`, so that the test's clock waits for it as for a node. Unless `wrap` leaves that node alone.
  function wrapBoth(handler: Handler, atMostOnce?: boolean): Handler {
    const whole = wrapIn(app.around, handler, atMostOnce);
    return whole !== handler && wrap(handler) === handler ? whole : wrap(whole);
  }
  return withHandlers(
    { ...app, around: undefined },
    (handler, { name, atMostOnce }, graph) =>
      wrapBoth(own(handlers, `${graph.id}/${name}`) ?? own(handlers, name) ?? handler, atMostOnce),
    (handler, id) => wrapBoth(own(handlers, id) ?? handler),
  );
}
