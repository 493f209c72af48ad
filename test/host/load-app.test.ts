import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { defineGraph } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { sampleInput } from "../../cli/sample.ts";
import { bundleWorker } from "../../shared/bundle/index.ts";
import { folderWith } from "./harness.ts";

const app = (before = "", value = "1", target = "end") => `import { defineApp, defineGraph } from "milepost";
import * as z from "zod";
${before}
export default defineApp({ graphs: [defineGraph("g", {
  state: { value: z.any().default(${value}) }, nodes: { a() {} }, edges: { start: "a", a: "${target}" },
})] });`;

/** In a process of its own, where Node and not the test runner imports the bundle. */
async function load(path: string) {
  const script = `const { loadApp } = await import("./cli/load-app.ts");
    const result = await loadApp(process.argv[1]).then(
      (app) => ({ value: app.graphs[0].fields.get("value").default }),
      ({ name, code, message, issues }) => ({ name, code, message, issues }));
    console.log(JSON.stringify(result));`;
  const { stdout } = await promisify(execFile)(process.execPath, [
    "--import",
    "tsx",
    "--input-type=module",
    "-e",
    script,
    path,
  ]);
  return JSON.parse(stdout);
}

test.each(["app.ts", "app.js", "my app's.mjs"])(
  "%s loads with no node_modules, a byte-order mark and CRLF",
  async (name) => {
    const { at } = folderWith({
      [name]: `\uFEFF${app("const url = import.meta.url;", "url").replaceAll("\n", "\r\n")}`,
    });
    expect(await load(at(name))).toEqual({ value: pathToFileURL(at(name)).href });
  },
);

test("each file and package keeps its own place", async () => {
  const { at } = folderWith({
    "app.ts": app('import a from "./lib/a.cjs"; import b from "./lib/b.ts"; import c from "addon";', "[a, b, c]"),
    "lib/a.cjs": '#!/usr/bin/env node\nmodule.exports = [__dirname, require("addon")];',
    "lib/b.ts":
      'import { dirname } from "node:path"; const __dirname = dirname(import.meta.filename); export default __dirname;',
    // As a native module finds its binary: by a path that no bundler can follow.
    "node_modules/addon/index.js": 'module.exports = module.require(["./bin", "ary.js"].join(""));',
    "node_modules/addon/binary.js": 'module.exports = "native";',
  });
  expect(await load(at("app.ts"))).toEqual({ value: [[at("lib"), "native"], at("lib"), "native"] });
});

test.each([
  ["a missing file", undefined, /no app file at .*app\.ts/],
  ["a syntax error", app("const = 1;"), /app\.ts:3:7: Expected identifier/],
  ["a missing package", app('import "absent";'), /app\.ts:3:8: Could not resolve "absent"\. Install/],
  ["no default export", "export const a = 1;", /app\.ts has no default export/],
  ["another default export", "export default 5;", /An app needs a list of graphs/],
  ["a throw", app('throw new Error("no\\nkey");'), /failed to load \(.*app\.ts:3:7\): no key/],
])("%s gets one line", async (_, text, line) => {
  const error = await load(folderWith(text ? { "app.ts": text } : {}).at("app.ts"));
  expect(error).toEqual({ name: "MilepostError", code: "invalid_app", message: expect.stringMatching(line) });
  expect(error.message).not.toContain("\n");
});

test("an invalid graph comes with its issues", async () => {
  const error = await load(folderWith({ "app.ts": app("", "1", "nowhere") }).at("app.ts"));
  expect(error.code).toBe("invalid_graph");
  expect(error.message).toMatch(/^.*app\.ts:4.*:\n- .*nowhere/);
  expect(error.issues).toContainEqual(expect.objectContaining({ code: "unknown_edge_target" }));
});

test("the deployed worker holds the app's packages and no AWS SDK", () => {
  const { at } = folderWith({
    "app.ts": app('import b from "b";', "b"),
    "node_modules/b/index.js": 'module.exports = "from b";',
  });
  bundleWorker({ app: at("app.ts"), outfile: at("out/worker.mjs") });
  const code = readFileSync(at("out/worker.mjs"), "utf8");
  expect(code).toContain("from b");
  expect(code).not.toMatch(/@aws-sdk|@smithy/);
});

test("sample input meets each schema, or says that it does not", () => {
  const state = {
    email: z.email(),
    when: z.iso.datetime(),
    id: z.uuid(),
    name: z.string().min(12),
    share: z.number().gt(0).lt(1),
    debt: z.int().negative(),
    lot: z.int().min(7).multipleOf(5),
    kind: z.enum(["a", "b"]),
    lines: z.array(z.object({ sku: z.string().max(3), note: z.string().optional() })).min(2),
    pair: z.tuple([z.boolean(), z.url()]),
    either: z.union([z.int(), z.null()]),
    code: z.string().regex(/^\d{4}$/),
    left: z.string().default(""),
  };
  const { input, unmet } = sampleInput(defineGraph("g", { state, nodes: { a() {} }, edges: { start: "a", a: "end" } }));
  expect(unmet).toEqual(["code"]);
  expect(input).not.toHaveProperty("left");
  expect(z.object(state).safeParse({ ...input, code: "1234" }).error).toBeUndefined();
});
