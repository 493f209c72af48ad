/** Notices and milestones: at least once, and never before they are stored. */
import type { Milestone, Notice } from "../../../shared/engine/ports.ts";
import type { Life, Stored } from "../ledger.ts";
import type { Checker } from "../scene.ts";

export const notices: Checker = ({ world, ledger, ignored }) => {
  const guarantee = "notices are delivered, after they are stored";
  const ids = new Map<string, string>();
  world.on("notice", ({ id, interrupt, reminder }: Notice) => {
    const key = `${interrupt.id} ${reminder}`;
    const isStored = ledger.keyed(id)?.all("wait", ({ wait }) => "id" in wait && wait.id === interrupt.id).length;
    world.require(isStored && (ids.get(key) ?? id) === id, guarantee, () => `Notice ${id} is early, or has a new id`);
    ids.set(key, id);
    if (reminder > 0) world.count("reminder");
  });
  const wasDelivered = (id: string, reminder: number): void =>
    world.require(ids.has(`${id} ${reminder}`), guarantee, () => `Notice ${reminder} of ${id} never came`);
  world.on("notified", (_: Life, { id, reminder }: Extract<Stored, { t: "notified" }>) => wasDelivered(id, reminder));
  return () => {
    for (const life of ledger.lives.filter(
      (each) => each.all("end").length + each.all("go", ({ error }) => error).length === 0,
    ))
      for (const { wait } of life.all("wait"))
        if (wait.kind === "approval" && ignored.has(wait.id)) wasDelivered(wait.id, 0);
  };
};

export const milestones: Checker = ({ world, ledger }) => {
  const guarantee = "milestones are delivered, after they are stored";
  const delivered = new Map<string, string>();
  world.on("milestones", (batch: Milestone[]) => {
    for (const { id, status } of batch) {
      const life = ledger.keyed(id);
      const seq = Number(id.split("-").at(-1));
      const isStored =
        status === "paused"
          ? life && life.seq >= seq && life.all("wait", (fact) => fact.seq <= seq && "id" in fact.wait).length
          : life?.all("end", (fact) => fact.seq === seq && fact.ending.status === status).length;
      world.require(isStored, guarantee, () => `Milestone ${id} says ${status}, which is not stored`);
      delivered.set(id, status);
    }
  });
  return () => {
    for (const life of ledger.lives) {
      const pauses = life.all("wait", ({ c, wait }) => !c.includes("[") && "id" in wait && wait.kind !== "budget");
      for (const { seq } of [...pauses, ...life.all("end")])
        world.require(
          delivered.has(`${life.origin.key}-${seq}`),
          guarantee,
          () => `Entry ${seq} of ${life.runId} was never published`,
        );
    }
  };
};
