import { memoryStore, parallel, signal, sleep } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { createLocalEngine } from "../../shared/engine/runtime/in-process-engine.ts";
import { delay, line, open, reaches } from "./setup.ts";

const racing = (race, name, rest) =>
  line(
    "g",
    { got: z.string().default("") },
    {
      [race]: parallel({ late: sleep(5000), heard: signal(name, { into: "got" }) }, { need: 1 }),
      again: signal(name, { into: "got" }),
    },
    rest,
  );

test("a signal that a loser took while its run was blocked outlasts a migration", async () => {
  const store = memoryStore();
  const first = open(racing("race", "go"), { store, sweepMs: Infinity });
  const { id } = await first.run("g");
  await first.close();
  await delay(6000);
  const empty = createLocalEngine({ app: { graphs: [] }, store, sweepMs: Infinity });
  await empty.operations.signal(id, "go", { value: "kept" }, { via: "api" });
  await empty.close();
  const migrations = [{ version: 2, renameNodes: { race: "contest" }, renameSignals: { go: "went" } }];
  const run = await reaches(open(racing("contest", "went", { migrations }), { store }), id, "completed");
  expect(run.state.got).toBe("kept");
});
