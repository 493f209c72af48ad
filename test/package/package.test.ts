import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { ROOT } from "../support/dev.ts";
import { serving, sh, snapshot } from "./shell.ts";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const temp = realpathSync(mkdtempSync(join(tmpdir(), "milepost-package-")));
const source = join(temp, "source");
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const manifest = JSON.parse(read(ROOT, "package.json"));
const tarball = join(temp, `milepost-${manifest.version}.tgz`);
const gitUrl = `git+${pathToFileURL(source)}`;
const originOf = (project: string) => JSON.parse(read(project, "package.json")).dependencies.milepost;

beforeAll(async () => {
  await snapshot(source);
  await sh(source, "npm", "pack", "--pack-destination", temp);
});
afterAll(() => rmSync(temp, { recursive: true, force: true }));

const APP = `import { compileGraph, defineApp } from "milepost";
const spec = {
  id: "count",
  schema: [{ key: "n", type: "integer", default: 0 }],
  nodes: [{ name: "add", kind: "action", ref: "add" }],
  edges: [{ kind: "fixed", from: "start", to: "add" }, { kind: "fixed", from: "add", to: "end" }],
};
export default defineApp({ graphs: [compileGraph(spec, { handlers: { add: ({ n }) => ({ n: n + 1 }) } })] });`;

const USE = `import { createRuntime, interrupt, memoryStore, MilepostError } from "milepost";
import { createClient } from "milepost/client";
import { createTestRuntime } from "milepost/testing";
import app from "./app.mjs";
const runtime = createRuntime({ ...app, store: memoryStore() });
console.log((await runtime.run("count", { input: { n: 4 } })).state.n);
await runtime.close();`;

/** Prints each module that importing `name` resolves. */
async function loadedBy(folder: string, name: string) {
  const hooks = `import { writeSync } from "node:fs";
    export async function resolve(name, context, next) {
      const found = await next(name, context);
      writeSync(1, found.url + "\\n");
      return found;
    }`;
  writeFileSync(join(folder, "hooks.mjs"), hooks);
  const code = `(await import("node:module")).register("./hooks.mjs", import.meta.url); await import("${name}");`;
  writeFileSync(join(folder, "load.mjs"), code);
  return sh(folder, "node", "load.mjs");
}

test("publint and attw find nothing", async () => {
  await sh(ROOT, "node_modules/.bin/publint", "run", tarball, "--strict");
  await sh(ROOT, "node_modules/.bin/attw", tarball, "--profile", "esm-only", "--no-definitely-typed");
});

test("the manual is in the package, and its links lead to what is there", async () => {
  const files = (await sh(temp, "tar", "tf", tarball)).trim().split("\n");
  const links = [];
  for (const page of files.filter((file) => file.endsWith(".md"))) {
    const text = await sh(temp, "tar", "xOf", tarball, page);
    for (const [, path] of text.matchAll(/\]\((?!https?:)([^)#\s]+)/g)) links.push(join(dirname(page), path));
  }
  expect(links).toEqual(expect.arrayContaining(["package/docs/graphs.md", "package/examples/README.md"]));
  const dead = links.filter((link) => !files.some((file) => file === link || file.startsWith(`${link}/`)));
  expect(dead).toEqual([]);
});

const JEST_TEST = `import { createClient } from "milepost/client";
import { crashTest, createTestRuntime, recordEffect } from "milepost/testing";
import app from "./app.js";
const input = { item: "desk", amount: 250 };
test("time skips", async () => {
  const runtime = createTestRuntime(app);
  const { id } = await runtime.run("expense", { input });
  expect((await runtime.finish(id)).state.notes).toStrictEqual(["claimed 250 for desk", "declined"]);
  await runtime.close();
});
test("a crash repeats an effect", async () => {
  const report = await crashTest(app, { input, answers: { review: true }, handlers: { pay: () => recordEffect("pay") } });
  expect(report.effectsRanTwice).toEqual(["pay"]);
});
test("the client loads", () => expect(createClient({ url: "http://127.0.0.1:9" }).graphs).toBeDefined());`;

test("Jest runs tests with the manual's set-up", async () => {
  const project = join(temp, "jest");
  const [, install, config] = /^## Jest.*?```sh\n(.*?)\n```.*?```js\n(.*?)```/ms.exec(read(ROOT, "docs/testing.md"));
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ dependencies: { milepost: `file:${tarball}` } }));
  writeFileSync(join(project, "jest.config.cjs"), config);
  writeFileSync(join(project, "app.ts"), read(ROOT, "cli/init/template/app.ts"));
  writeFileSync(join(project, "app.test.ts"), JEST_TEST);
  await sh(project, "sh", "-c", install);
  for (const type of ["commonjs", "module"]) {
    await sh(project, "npm", "pkg", "set", `type=${type}`);
    expect(JSON.parse(await sh(project, "npx", "jest", "--json")), type).toMatchObject({ numPassedTests: 3 });
  }
});

const IMPORTED = /(?:^(?:import|export) [^"\n]*from |^import |import\()"((?:@[\w-]+\/)?\w[\w.-]*)["/]/gm;

test("the package declares what it imports, and nothing else", () => {
  const files = readdirSync(join(source, "dist"), { recursive: true, encoding: "utf8" });
  expect(files.filter((file) => /^examples|^cdk\/app\.|\.map$/.test(file))).toEqual([]);
  const imported = files
    .filter((file) => /\.(js|d\.ts)$/.test(file) && !file.includes("assets/"))
    .flatMap((file) => [...read(source, "dist", file).matchAll(IMPORTED)])
    .map(([, name]) => name)
    .filter((name) => name !== "milepost");
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  expect([...new Set(imported)].sort()).toEqual(declared.sort());
  expect(Object.keys(manifest.peerDependencies)).toEqual(["ai", "aws-cdk-lib", "constructs", "zod"]);
});

async function expectWorking(project: string) {
  await sh(project, "npm", "install");
  expect(await sh(project, "npm", "test")).toMatch(/2 passed/);
  await sh(project, "npm", "run", "typecheck");
  await sh(project, "npm", "run", "synth", "--", "--no-notices", "--no-lookups");
  expect(read(project, "cdk.out/my-flows.template.json")).toContain("AWS::StepFunctions::StateMachine");
  expect(JSON.parse(read(project, "cdk.out/my-flows.template.json")).Outputs).toHaveProperty("Url");
  expect(read(project, ".gitignore").split("\n")).toEqual(expect.arrayContaining([".milepost", ".env"]));
  await serving(project, ["npm", "run", "dev"], async (url) => {
    const commands = read(project, "README.md").match(/^npx milepost .*/gm) ?? [];
    const script = commands.map((command) => `${command} --url ${url}`).join(" && ");
    expect(await sh(project, "sh", "-c", script)).toMatch(/paused.*completed.*paid 250/s);
  });
}

describe.each([
  ["a tarball", tarball, `file:${tarball}`],
  ["a git URL", gitUrl, `${gitUrl}#`],
])("installed from %s", (name, spec, origin) => {
  const folder = join(temp, name.replaceAll(" ", "-"));
  beforeAll(async () => {
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), "{}");
    writeFileSync(join(folder, "app.mjs"), APP);
    writeFileSync(join(folder, "app.ts"), APP);
    writeFileSync(join(folder, "use.mjs"), USE);
    await sh(folder, "npm", "install", spec);
  });

  test("the library runs a graph without the CDK, the AWS SDK or the local host", async () => {
    expect(await sh(folder, "node", "use.mjs")).toBe("5\n");
    expect(existsSync(join(folder, "node_modules/aws-cdk-lib"))).toBe(false);
    const loaded = await loadedBy(folder, "milepost");
    expect(loaded).toContain("/dist/shared/engine/runtime/create-runtime.js");
    expect(loaded).not.toMatch(/aws-cdk|@aws-sdk|@smithy|dynalite|esbuild|\/dist\/(cli|cdk)\//);
  });

  test("dev serves an app and the console", () =>
    serving(folder, ["node_modules/.bin/milepost", "dev", "app.ts"], async (url) => {
      const printed = await sh(folder, "node_modules/.bin/milepost", "run", "count", "--json", "--url", url);
      expect(JSON.parse(printed)).toMatchObject({ status: "completed", state: { n: 1 } });
      const script = /src="([^"]+)"/.exec(await (await fetch(url)).text())?.[1] as string;
      expect((await fetch(new URL(script, url))).headers.get("content-type")).toContain("javascript");
    }));

  test("an app imports its own file by a computed name", async () => {
    const lazy = `import { defineApp } from "milepost";
      const { graphs } = (await import(["./app.js"][0])).default;
      export default defineApp({ graphs });`;
    writeFileSync(join(folder, "lazy.ts"), lazy);
    expect(await sh(folder, "node_modules/.bin/milepost", "validate", "lazy.ts")).toContain("count is valid");
  });

  test("init makes a project whose tests, type check, synth and dev work", async () => {
    const project = join(temp, `from ${name}`, "My Flows");
    await sh(folder, "node_modules/.bin/milepost", "init", project);
    expect(originOf(project)).toContain(origin);
    await expectWorking(project);
  });
});

test("init finds the tarball that npx ran", async () => {
  await sh(temp, "npx", "--yes", "--package", tarball, "milepost", "init", "by-npx");
  expect(originOf(join(temp, "by-npx"))).toBe(`file:${tarball}`);
});

test.each([
  ["a source checkout", source, ["--import", "tsx", "cli/main.ts"]],
  ["a copy with no record of its origin", join(temp, "package"), ["dist/cli/main.js"]],
])("from %s, init packs Milepost into the project", async (name, cwd, main) => {
  if (cwd !== source)
    await sh(temp, "sh", "-c", 'tar xf "$0" && ln -s "$1" package/', tarball, join(ROOT, "node_modules"));
  const project = join(temp, name);
  await sh(cwd, "node", ...main, "init", project);
  const contents = async (file: string) => (await sh(project, "tar", "tf", file)).split("\n").sort();
  expect(await contents(originOf(project).replace("file:", ""))).toEqual(await contents(tarball));
});
