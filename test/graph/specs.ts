import { expect } from "vitest";
import { compileGraph, MilepostError } from "../../shared/graph/index.ts";

export const noop = () => {};
export const fixed = (from, to) => ({ kind: "fixed", from, to });

/** A spec whose nodes run one after another. */
export function chain(nodes, rest = {}) {
  const names = ["start", ...nodes.map(({ name }) => name), "end"];
  return { id: "g", schema: [], nodes, edges: names.slice(1).map((to, index) => fixed(names[index], to)), ...rest };
}

export const work = (name = "a") => ({ name, kind: "action", ref: "work" });
export const leaf = (rest = {}) => compileGraph(chain([work()], rest), { handlers: { work: noop } });

export const registry = {
  handlers: { work: noop },
  routers: { pick: () => "on" },
  subgraphs: { child: leaf({ id: "child", schema: [{ key: "cost", type: "integer", reducer: "sum" }] }) },
  migrations: { lift: noop },
};

/** A sound spec with every kind of node. */
export const fullSpec = () => {
  const spec = chain([
    { ...work(), retry: { attempts: 2 }, onError: "failed" },
    { name: "sub", kind: "subgraph", ref: "child" },
    { name: "each", kind: "map", over: "items", ref: "work", timeoutMs: 5, concurrency: 2, onError: "end" },
    { name: "both", kind: "parallel", branches: ["child", "child"] },
    { name: "ask", kind: "approval", into: "ok", details: ["who"], answer: { type: "boolean" }, approvers: ["ops"] },
    { name: "wait", kind: "signal", signal: "paid", into: "ok", timeoutMs: 1, onTimeout: "end" },
    { name: "nap", kind: "sleep", ms: 1 },
  ]);
  spec.nodes.push({ name: "failed", kind: "fail" }, work("undo"));
  spec.edges[7] = { kind: "conditional", from: "nap", router: "pick", routes: [{ key: "on", target: "end" }] };
  spec.edges.push(fixed("undo", "end"));
  const schema = [
    { key: "cost", type: "number", reducer: "sum" },
    { key: "items", type: "list", reducer: "append", default: [1], schema: { type: "integer" } },
    { key: "ok", type: "boolean", optional: true },
    { key: "who", type: "string" },
  ];
  const migrations = [
    { version: 3, ref: "lift" },
    { version: 4, renameFields: { okay: "ok" } },
  ];
  return {
    ...spec,
    schema,
    migrations,
    limits: { maxSteps: 9 },
    budgets: [{ field: "cost", max: 1 }],
    onFailure: "undo",
  };
};

export function issuesOf(compile) {
  try {
    compile();
    return [];
  } catch (error) {
    if (!(error instanceof MilepostError)) throw error;
    expect(error.code).toBe("invalid_graph");
    expect(error.issues.length).toBeGreaterThan(0);
    return error.issues;
  }
}

export const faultsOf = (compile) => issuesOf(compile).map(({ code, path }) => `${code} ${path}`);

/** Sets the value at a path such as `nodes[0].ref`. */
export function put(spec, path, value) {
  const keys = path.match(/[^.[\]]+/g);
  keys.slice(0, -1).reduce((part, key) => part[key], spec)[keys.at(-1)] = value;
  return spec;
}
