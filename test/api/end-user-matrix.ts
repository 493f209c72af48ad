/**
 * Every route by every kind of caller, against one end user's runs in every status. The routes come from the operations
 * table, so a new one is tried without being named here. The host serves `end-user-app.ts`, with `jwt.endUsers` on.
 */
import { expect, vi } from "vitest";
import { ENDPOINTS, type Endpoint } from "../../shared/api/endpoints.ts";
import { RIGHTS, type Right } from "../../shared/api/routes.ts";
import { scopedId } from "../../shared/engine/journal/run-ids.ts";
import { HIDDEN } from "./end-user-app.ts";

/** A token for `sub` with these rights. `endUser` goes in the header `x-milepost-end-user`. */
export interface MatrixCaller {
  sub: string;
  rights: readonly Right[];
  endUser?: string;
}

export interface MatrixHost {
  /** `path` has the query, and `body` is JSON text. It must follow no redirect. */
  send(
    caller: MatrixCaller,
    request: { method: string; path: string; headers: Record<string, string>; body?: string },
  ): Promise<{ status: number; text: string }>;
  /** Reads the address of a large reply. Without it, no run is large. */
  download?(url: string): Promise<string>;
  /** Replaces the app with `appAt(2)`. Without it, no run is blocked. */
  redeploy?(): Promise<void>;
}

/** It is in what the owner may read, and nobody else but a reader. */
const OWNED = "OWNED";
const ANN = { sub: "ann", rights: [] };
const OPERATOR = { sub: `${HIDDEN}-operator`, rights: RIGHTS };

export const CALLERS: Record<string, MatrixCaller> = {
  "the owner": ANN,
  "another end user": { sub: "Ann", rights: [] },
  "a backend for the owner": { sub: "job", rights: RIGHTS, endUser: "ann" },
  "a backend for another end user": { sub: "job", rights: RIGHTS, endUser: "Ann" },
  ...Object.fromEntries(
    RIGHTS.flatMap((right) => [
      [`a backend with only ${right}`, { sub: "job", rights: [right] }],
      [`a backend with only ${right}, for the owner`, { sub: "job", rights: [right], endUser: "ann" }],
    ]),
  ),
};

/** The contract, said apart from the table. */
const OPEN_TO_END_USERS = ["start", "list", "get", "events", "state", "resume", "signal", "cancel", "delete"];

/** Where each graph's run stops. */
const STATUSES = {
  completed: "completed",
  failed: "failed",
  asking: "paused",
  readOnly: "paused",
  approving: "paused",
  voting: "paused",
  overBudget: "paused",
  sleeping: "sleeping",
  parent: "failed",
  large: "sleeping",
  blocked: "sleeping",
  stranded: "failed",
};

/** A run of Ann's. `id` is the one that she knows. */
interface Target {
  graph: string;
  id: string;
  unique: string;
}

const endUserOf = ({ sub, rights, endUser }: MatrixCaller) => (rights.length === 0 ? sub : endUser);
const mayRead = ({ rights }: MatrixCaller) => rights.length === 0 || rights.includes("read");
const isOwner = (caller: MatrixCaller) => endUserOf(caller) === ANN.sub && mayRead(caller);

function isLetIn(caller: MatrixCaller, { name, right }: Endpoint) {
  if (right === "public") return true;
  if (caller.rights.length > 0 && !caller.rights.includes(right)) return false;
  return endUserOf(caller) === undefined || OPEN_TO_END_USERS.includes(name);
}

async function ask(host: MatrixHost, caller: MatrixCaller, line: string, body?: unknown, accept = "application/json") {
  const [method, path] = line.split(" ");
  const headers = { accept, ...(body !== undefined && { "content-type": "application/json" }) };
  const { status, text } = await host.send(caller, { method, path, headers, body: JSON.stringify(body) });
  return { status, text, body: text.startsWith("{") ? JSON.parse(text) : undefined };
}

async function reaches(host: MatrixHost, id: string, status: string) {
  const statusNow = async () => (await ask(host, OPERATOR, `GET /runs/${id}?wait=25`)).body.status;
  await vi.waitFor(async () => expect(await statusNow(), id).toBe(status), { timeout: 120_000, interval: 20 });
}

async function seed(host: MatrixHost, caller: MatrixCaller, suffix: number): Promise<Target[]> {
  const skipped = [
    host.download && isOwner(caller) ? [] : "large",
    host.redeploy ? [] : ["blocked", "stranded"],
  ].flat();
  const targets: Target[] = [];
  for (const graph of Object.keys(STATUSES).filter((each) => !skipped.includes(each))) {
    const id = `${graph}-${suffix}`;
    const { status, text } = await ask(host, ANN, `POST /graphs/${graph}/runs`, { runId: id, input: { title: OWNED } });
    expect(status, text).toBe(201);
    targets.push({ graph, id, unique: scopedId(ANN.sub, id) });
  }
  for (const { graph, unique } of targets) await reaches(host, unique, STATUSES[graph]);
  const uniqueOf = (graph: string) => scopedId(ANN.sub, `${graph}-${suffix}`);
  const { events } = (await ask(host, OPERATOR, `GET /runs/${uniqueOf("parent")}/events`)).body;
  const [open, closed] = events.flatMap((event) => (event.type === "child_started" ? event.child : []));
  const forking = { step: 1, runId: `fork-${suffix}`, patch: { secret: `${HIDDEN}-fork` } };
  const fork = (await ask(host, OPERATOR, `POST /runs/${uniqueOf("asking")}/fork`, forking)).body.id;
  await reaches(host, fork, "paused");
  const others = Object.entries({ completed: open, closed, asking: fork });
  return [...targets, ...others.map(([graph, id]) => ({ graph, id, unique: id }))];
}

/** For each route, requests that are taken and requests that are refused. The default is one with nothing in it. */
function variants(caller: MatrixCaller, { id, unique }: Target, interruptId: string) {
  const input = { title: OWNED };
  const endUser = endUserOf(caller);
  // A backend that starts a run for nobody may see it.
  const repeats = endUser === "Ann" ? [] : [{ runId: endUser ? id : unique, input }, { runId: endUser ? id : unique }];
  const fresh = endUser && caller.rights.length !== 1 ? [{}, { input: { secret: "" } }, { input: { title: 1 } }] : [];
  return {
    start: [...repeats, ...fresh],
    list: ["", "?status=failed", "?status=blocked", "?owner=ann", `?find=${OWNED}`, `?find=${HIDDEN}-patch`],
    get: ["", "?wait=1"],
    state: ["?redirect=false", "?step=1", "?step=2&redirect=false", "?step=99"],
    export: ["?redirect=false"],
    resume: [
      { interruptId, value: true, patch: { secret: 1 } },
      { interruptId, value: "no" },
      { interruptId, value: true },
      { interruptId, value: false },
    ],
    signal: [{ value: 1 }, { value: true, path: "nowhere" }, { value: true }],
    cancel: [{ force: true }, {}],
    createLink: [{ interruptId }, { interruptId, approver: "nobody" }],
    redrive: [{ patch: { secret: 1 } }, {}],
    fork: [{ step: 1 }, { step: 99 }],
  };
}

async function tryRoutes(host: MatrixHost, caller: MatrixCaller, targets: Target[]) {
  const endUser = endUserOf(caller);
  const seen = { hidden: false, owned: false, downloads: 0 };
  const tried = new Set<string>();

  async function hear(line: string, body?: unknown, accept?: string) {
    const reply = await ask(host, caller, line, body, accept);
    const { stateUrl, url } = reply.body ?? {};
    const address = stateUrl ?? (reply.status === 300 ? url : undefined);
    const text = reply.text + (address ? await host.download(address) : "");
    const [hidden, owned] = [text.includes(HIDDEN), text.includes(OWNED)];
    const isReader = endUser === undefined && mayRead(caller);
    const about = `${line} ${JSON.stringify(body) ?? ""} gave ${text.slice(0, 1000)}`;
    expect(hidden && !isReader, about).toBe(false);
    expect(owned && !isReader && !isOwner(caller), about).toBe(false);
    expect(reply.status, about).toBeLessThan(500);
    Object.assign(seen, { hidden: seen.hidden || hidden, owned: seen.owned || owned });
    if (address) seen.downloads++;
    return { ...reply, about };
  }

  async function tryRoute(endpoint: Endpoint, target: Target, run, accept?: string) {
    const { name, method, route, right, path, query } = endpoint;
    const isAboutRun = isLetIn(caller, endpoint) && (path.includes("id") || name === "start");
    if (tried.has(name) && !isAboutRun) return;
    tried.add(name);
    const isStranger = endUser !== undefined && (endUser !== ANN.sub || target.graph === "closed");
    const ids = isStranger && name !== "start" ? [target.id, target.unique] : [endUser ? target.id : target.unique];
    const given = variants(caller, target, run.interrupts[0]?.id ?? "none")[name] ?? [method === "POST" ? {} : ""];
    for (const id of new Set(ids)) {
      for (const variant of given.length > 0 ? given : [{ runId: target.unique }]) {
        const params = { id, graph: target.graph, hash: run.shape, name: "go" };
        const line = route.replaceAll(/\{(\w+)\}/g, (_, key) => params[key] ?? "guess");
        const { status, body, about } = await (method === "POST"
          ? hear(line + ("wait" in query.shape ? "?wait=25" : ""), variant)
          : hear(line + variant, undefined, accept));
        if (right === "public") expect(status, about).toBe(404);
        else if (!isLetIn(caller, endpoint) || (endUser && String(variant).includes("step=")))
          expect(status, about).toBe(403);
        else if (isStranger && path.includes("id")) expect([status, body.code], about).toEqual([404, "unknown_run"]);
        else if (right === "read" && !variant.includes("step")) expect(status, about).toBeLessThan(301);
      }
    }
  }

  const [reads, writes, deletes] = [/GET|HEAD/, /POST|PUT|PATCH/, /DELETE/].map((methods) =>
    ENDPOINTS.filter(({ method }) => methods.test(method)),
  );
  for (const target of targets) {
    const run = (await ask(host, OPERATOR, `GET /runs/${target.unique}`)).body;
    for (const endpoint of [...reads, ...writes]) await tryRoute(endpoint, target, run);
    // A stream ends only with its run.
    await ask(host, OPERATOR, `POST /runs/${target.unique}/cancel?wait=25`, { force: true });
    const events = reads.find(({ name }) => name === "events");
    await tryRoute(events, target, run, "text/event-stream");
    for (const endpoint of deletes) await tryRoute(endpoint, target, run);
  }
  expect([...tried].sort()).toEqual(ENDPOINTS.map(({ name }) => name).sort());
  // The markers are there to be found.
  expect(seen.hidden).toBe(endUser === undefined && mayRead(caller));
  expect(seen.owned).toBe(seen.hidden || isOwner(caller));
  if (host.download && isOwner(caller)) expect(seen.downloads).toBeGreaterThan(0);
}

/** Makes runs for each of these `CALLERS` to try. The function that it returns tries every route as one of them. */
export async function prepareMatrix(host: MatrixHost, names = Object.keys(CALLERS)) {
  const targets = new Map<string, Target[]>();
  for (const name of names) targets.set(name, await seed(host, CALLERS[name], targets.size));
  await host.redeploy?.();
  for (const { unique } of [...targets.values()].flat().filter(({ graph }) => graph === "blocked")) {
    await ask(host, OPERATOR, `POST /runs/${unique}/signals/go`, { value: true });
    await reaches(host, unique, "blocked");
  }
  return (name: string) => tryRoutes(host, CALLERS[name], targets.get(name));
}
