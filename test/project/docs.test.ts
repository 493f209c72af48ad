import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const pages = [
  "README.md",
  "examples/README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(page, "utf8");
const samplesOf = (page) => Array.from(read(page).matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);

/** Inside the project, so that its packages resolve. */
function scratch() {
  mkdirSync(".milepost", { recursive: true });
  const folder = mkdtempSync(".milepost/docs-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("every TypeScript sample compiles", () => {
  const folder = scratch();
  const files = pages.flatMap((page) =>
    samplesOf(page).map((code, index) => [`${basename(page, ".md")}-${index}.ts`, code]),
  );
  for (const [name, code] of files) writeFileSync(join(folder, name), `${code}\nexport {};\n`);
  // Samples import the reader's own app, which is the README's.
  writeFileSync(join(folder, "app.ts"), samplesOf("README.md")[0]);
  const config = {
    extends: "../../tsconfig.json",
    compilerOptions: { noEmit: true, declaration: false },
    include: ["*.ts"],
    exclude: [],
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const { stdout, status } = spawnSync("npx", ["tsc", "-p", folder], { encoding: "utf8" });
  expect(files.length).toBeGreaterThan(15);
  expect([stdout, status]).toEqual(["", 0]);
});

test("every graph in a sample passes the compiler", async () => {
  const folder = scratch();
  const graphs = pages
    .flatMap(samplesOf)
    .filter(
      (code) =>
        /= (defineGraph|compileGraph)\(/.test(code) &&
        !/^await |= await |^declare const|from "(?!milepost"|zod")/m.test(code.replace(/^ .*$/gm, "")),
    );
  expect(graphs.length).toBeGreaterThan(8);
  for (const [index, code] of graphs.entries()) {
    const file = join(process.cwd(), folder, `${index}.ts`);
    writeFileSync(file, code);
    await expect(import(file), code).resolves.toBeDefined();
  }
});

test("the README's graph pauses for a large refund, and pays once it is approved", async () => {
  const file = join(process.cwd(), scratch(), "app.ts");
  writeFileSync(file, samplesOf("README.md")[0]);
  const { createTestRuntime } = await import("milepost/testing");
  const runtime = createTestRuntime((await import(file)).default);
  const { id, interrupts } = await runtime.run("refund", { input: { amount: 250 } });
  const run = await runtime.resume(id, { interruptId: interrupts[0].id, value: true });
  expect(run).toMatchObject({ status: "completed", visits: { review: 1, pay: 1 } });
});

test("every link within the project leads somewhere", () => {
  const anchorsOf = (page) =>
    Array.from(read(page).matchAll(/^#+ (.*)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]*))?\)/g)).flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
