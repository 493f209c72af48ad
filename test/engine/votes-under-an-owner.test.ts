/** A run that is moving keeps its old graph, so it is a vote that first stores a deploy's approvers. */
import { approval, memoryStore, parallel } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { eventsOfType, eventually, gate, line, open, refusal } from "./setup.ts";

async function votedAfterDeploy() {
  const [store, work, asked] = [memoryStore(), gate(), new Set()];
  const ok = z.boolean().default(false);
  const graph = (approvers, quorum = 2) =>
    line(
      "board",
      { ok },
      {
        both: parallel([
          line("ask", { ok }, { ask: approval({ into: "ok", approvers, quorum }) }),
          line("work", {}, { work: () => work.opened }),
        ]),
      },
    );
  const notify = ({ links }) => void links.map(({ approver }) => asked.add(approver));
  const [old, next] = [
    ["ann", "bob"],
    ["bob", "cy"],
  ].map((names) => open(graph(names), { store, notify }));
  await old.start("board", { runId: "r" });
  await eventually(() => expect(asked.size).toBe(2));
  const interruptId = (await old.get("r")).interrupts[0].id;
  const vote = (runtime, by) => runtime.resume("r", { interruptId, value: true, by });
  // The library's resume returns only once the run rests.
  void vote(next, "bob").catch(() => {});
  await eventually(async () => expect(await eventsOfType(old, "r", "voted")).toHaveLength(1));
  return { old, vote, asked, work, deploy: (...how) => open(graph(...how), { store, notify }) };
}

test("a new approver is asked", async () => {
  const { asked, work } = await votedAfterDeploy();
  work.open();
  await eventually(() => expect([...asked]).toEqual(["ann", "bob", "cy"]));
});

test("after a rollback, the old approvers vote again", async () => {
  const { old, vote, work } = await votedAfterDeploy();
  await refusal(vote(old, "cy"), "forbidden");
  const voted = vote(old, "ann");
  await eventually(async () => expect(await eventsOfType(old, "r", "voted")).toHaveLength(2));
  work.open();
  expect(await voted).toMatchObject({ status: "completed", state: { ok: true } });
});

test("a repeated vote decides an approval that the deploy has settled", async () => {
  const { old, vote, deploy, work } = await votedAfterDeploy();
  const repeated = vote(deploy(["bob", "cy"], 1), "bob");
  await eventually(async () => expect(await eventsOfType(old, "r", "resumed")).toHaveLength(1));
  work.open();
  expect(await repeated).toMatchObject({ status: "completed", state: { ok: true } });
});
