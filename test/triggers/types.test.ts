import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("a trigger's input is typed by its graph, and its event by its schema", () => {
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "test/triggers/types"];
  expect(spawnSync(process.execPath, tsc, { encoding: "utf8" })).toMatchObject({ stdout: "", status: 0 });
});
