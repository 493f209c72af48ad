/** Moves every cursor as far as it can go without a node's result. */

import { explain } from "../../base/causes.ts";
import { quote } from "../../base/errors.ts";
import { DEFAULTS } from "../../base/limits.ts";
import type { MapSpec } from "../../graph/kinds/map.ts";
import type { Edge, GraphNode } from "../../graph/model/graph.ts";
import type { RunError } from "../../graph/model/handler.ts";
import { END } from "../../graph/model/spec.ts";
import { activityOf, fieldsAt, isDecided, isLost, isWon } from "../model/cursors.ts";
import { toState } from "../model/field-values.ts";
import { errorAt, nodeAt } from "../model/graph-position.ts";
import { byMoment } from "../model/races.ts";
import type { Cursor, Group } from "../model/run.ts";
import { applyOrReject, timeoutOf } from "./attempt-results.ts";
import { giveItem } from "./border.ts";
import { checkBounds } from "./bounds.ts";
import { closeBranch, join } from "./branches.ts";
import { type Decision, openInterrupt } from "./decision.ts";
import { failOutright, finish } from "./finish.ts";
import { behaviourOf } from "./kinds/index.ts";
import { loseRace } from "./race.ts";
import { hasSlot } from "./slots.ts";
import { endWaiting } from "./waits.ts";

function chooseRoute(cursor: Cursor, edge: Edge): { to: string; route?: string } | RunError {
  if ("to" in edge) return edge;
  const router = (): string => `The router after node ${quote(cursor.node)}`;
  let route: unknown;
  try {
    route = edge.router(Object.freeze(toState(fieldsAt(cursor), true)));
  } catch (error) {
    return { code: "router_failed", message: `${router()} threw: ${explain(error)}` };
  }
  const to = edge.routes.get(route as string);
  if (to !== undefined) return { to, route: route as string };
  // Left alone, a rejected promise would end the process.
  if (route instanceof Promise) route.catch(() => {});
  const got = typeof route === "string" ? quote(route) : route instanceof Promise ? "a promise" : `a ${typeof route}`;
  const keys = [...edge.routes.keys()].slice(0, 20).join(", ");
  return { code: "unknown_route", message: `${router()} returned ${got}. It must return one of: ${keys}.` };
}

function startNode(decision: Decision, cursor: Cursor, node: GraphNode): void {
  const { entry, graph } = decision;
  const step = cursor.phase === "arrived" ? entry.run.steps + 1 : cursor.step;
  entry.add({ t: "start", c: cursor.id, node: cursor.node, step, attempt: cursor.attempt + 1 });
  applyOrReject(entry, graph, cursor, () => behaviourOf(node).start(decision, cursor, node));
}

/** Branches open in order, but a deploy may have put a new one anywhere. */
function nextToOpen({ opened, branches, results }: Group): number {
  const isNew = (index: number): boolean => !branches.has(index) && !results.has(index);
  let index = isNew(opened) ? opened : 0;
  while (!isNew(index)) index++;
  return index;
}

const isOpen = (decision: Decision, cursor: Cursor, group: Group): boolean =>
  cursor.group === group && canMove(decision, cursor) && !isDecided(group);

/** Nothing if the branch refuses its item. It then stays unopened, so that a redrive reads the item again. */
function openNext({ entry, graph }: Decision, cursor: Cursor, group: Group): Cursor | undefined {
  const index = nextToOpen(group);
  const { itemInto } = nodeAt(graph, cursor).spec as MapSpec;
  const open = (): void => {
    entry.add({ t: "open", c: cursor.id, index });
    if (itemInto !== undefined) giveItem(entry, graph, group.branches.get(index) as Cursor, itemInto);
  };
  if (itemInto === undefined) open();
  else applyOrReject(entry, graph, cursor, open);
  return group.branches.get(index);
}

/**
 * In a race, all that needs no attempt goes first and in its true order. So the concurrency cap holds up neither a winner
 * nor a deadline, and no attempt starts once the race is won.
 */
function moveWithoutAttempts(decision: Decision, cursor: Cursor, group: Group): void {
  const { holdsAttempts } = decision;
  decision.holdsAttempts = true;
  // Each goes outward alone: moving a whole branch would let its later events overtake a rival's earlier ones.
  for (const freed of byMoment(group))
    for (let at = freed; at !== cursor && isOpen(decision, cursor, group); at = at.parent as Cursor)
      if (!at.group || isDecided(at.group)) advance(decision, at);
  while (group.split.kind === "parallel" && group.opened < group.split.count && isOpen(decision, cursor, group))
    advance(decision, openNext(decision, cursor, group) as Cursor);
  decision.holdsAttempts = holdsAttempts;
}

/** A branch that waits holds no place under the concurrency cap, unless it waits for a slot in a pool. */
function moveGroup(decision: Decision, cursor: Cursor, group: Group): void {
  const { entry, graph } = decision;
  const { concurrency = DEFAULTS.concurrency } = nodeAt(graph, cursor).spec as { concurrency?: number };
  const { count, need } = group.split;
  const holds = (): boolean => isOpen(decision, cursor, group);
  if (need !== undefined || decision.holdsAttempts) moveWithoutAttempts(decision, cursor, group);
  for (const branch of [...group.busy.values()]) if (branch.group && holds()) advance(decision, branch);
  // One live iterator: a new one for each branch would walk past every removed key again.
  const ready = group.ready.values();
  let waking = ready.next().value;
  while (holds() && group.busy.size < concurrency && (waking || group.opened < count)) {
    const branch = waking ?? openNext(decision, cursor, group);
    if (!branch) return;
    advance(decision, branch);
    if (group.ready.has(branch.index)) return;
    waking &&= ready.next().value;
  }
  if (cursor.group !== group || !canMove(decision, cursor)) return;
  if (isWon(group)) join(entry, graph, cursor, group);
  else if (isLost(group)) loseRace(entry, graph, cursor, group);
}

function move(decision: Decision, cursor: Cursor): void {
  const { entry, graph } = decision;
  if (cursor.group) moveGroup(decision, cursor, cursor.group);
  else if (cursor.phase === "finished") {
    const choice = chooseRoute(cursor, nodeAt(graph, cursor).edge as Edge);
    if ("code" in choice) failOutright(entry, graph, cursor, errorAt(cursor, choice));
    else entry.add({ t: "go", c: cursor.id, node: cursor.node, to: choice.to, route: choice.route });
  } else if (cursor.question) openInterrupt(decision, cursor, { kind: "interrupt", ...cursor.question });
  else if (cursor.node === END) {
    if (cursor.parent) closeBranch(entry, graph, cursor, cursor.parent);
    else finish(entry, graph, { status: "completed" });
  } else {
    const node = nodeAt(graph, cursor);
    if (cursor.outcome) endWaiting(decision, cursor, node, cursor.outcome);
    else if (decision.holdsAttempts && node.spec.kind === "action") return;
    else if ((node.spec.kind === "action" ? timeoutOf(node.spec) : 0) > decision.timeLeftMs) decision.stalled = true;
    else if (checkBounds(decision, cursor) && hasSlot(decision, cursor, node)) startNode(decision, cursor, node);
  }
}

function canMove(decision: Decision, cursor: Cursor): boolean {
  const { run } = decision.entry;
  if (run.ended || run.cursors.get(cursor.id) !== cursor || decision.entry.isFull) return false;
  for (let at: Cursor | undefined = cursor; at; at = at.parent) if (at.wait || at.failed) return false;
  return cursor.group !== undefined || activityOf(cursor) === "ready";
}

export function advance(decision: Decision, cursor: Cursor): void {
  const { facts } = decision.entry;
  for (let before = -1; facts.length > before && canMove(decision, cursor); ) {
    before = facts.length;
    const { group } = cursor;
    move(decision, cursor);
    // A group that is still open has moved all that it can. Going round again would double the work at each depth.
    if (group && cursor.group === group) return;
  }
}
