import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { App, Stack } from "aws-cdk-lib";
import { afterAll } from "vitest";

export const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const root = mkdtempSync(join(tmpdir(), "milepost-cdk-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Removed after the test file. */
export const scratch = () => mkdtempSync(join(root, "x"));

/** Without `bundle`, assets are left out, which is quicker. */
export function newStack({ bundle = false, flags = {} } = {}) {
  const context = {
    ...flags,
    "aws:cdk:enable-asset-metadata": true,
    ...(!bundle && { "aws:cdk:bundling-stacks": [] }),
  };
  return new Stack(new App({ outdir: scratch(), context }), "Test");
}
