import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// Suites that need more than npm packages, each run by a script of its own: `vitest run --project NAME`.
const SUITES = ["browser", "moto", "emulator", "cfn-lint", "package", "live"];
// For daily work: the part of `npm test` that needs no process, socket or real time.
const QUICK = ["graph", "run", "engine"];

// No test may find real credentials or a real endpoint, except the live suite when it is given a deployment.
const env = {
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
};
// A profile would take the place of those keys.
if (!process.env.MILEPOST_URL) delete process.env.AWS_PROFILE;
const envOf = (suite: string): Record<string, string> => (suite === "live" && process.env.MILEPOST_URL ? {} : env);

export default defineConfig({
  resolve: {
    alias: {
      "milepost/ai/client": source("shared/ai/client/index.ts"),
      "milepost/ai": source("shared/ai/index.ts"),
      "milepost/cdk": source("cdk/index.ts"),
      "milepost/client": source("shared/client/index.ts"),
      "milepost/testing": source("shared/testing/index.ts"),
      milepost: source("shared/index.ts"),
    },
  },
  test: {
    // Many tests wait on timers and processes, so even two cores have room for more than one file.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    setupFiles: ["test/support/fake-time.ts"],
    testTimeout: 120_000,
    hookTimeout: 180_000,
    env: {
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
      CDK_DISABLE_CLI_TELEMETRY: "true",
      CDK_DISABLE_VERSION_CHECK: "true",
    },
    projects: [
      {
        extends: true,
        test: { name: "main", env, include: ["test/**/*.test.ts"], exclude: SUITES.map((name) => `test/${name}/**`) },
      },
      {
        extends: true,
        // Loading the library anew for each file would take longer than the tests do.
        test: { name: "quick", env, include: QUICK.map((name) => `test/${name}/**/*.test.ts`), isolate: false },
      },
      ...SUITES.map((name) => ({
        extends: true as const,
        test: { name, env: envOf(name), include: [`test/${name}/**/*.test.ts`] },
      })),
    ],
  },
});
