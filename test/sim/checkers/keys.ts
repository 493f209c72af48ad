/** A graph's key: who holds it, and who is refused it. */
import type { Life } from "../life.ts";
import type { Checker } from "../scene.ts";
import { isCalm } from "./calls.ts";

export const keys: Checker = ({ world, program, ledger }) => {
  if (!program.keyed) return;
  const isRival = (one: Life, other: Life): boolean =>
    one !== other && one.origin.graph === other.origin.graph && one.tenant === other.tenant;

  world.on("entry", (life: Life) => {
    const taking = life.facts.find(({ t, seq }) => seq === life.seq && (t === "begin" || t === "redrive"));
    if (!taking) return;
    const rivals = ledger.lives.filter((other) => isRival(life, other));
    const holder = rivals.find(({ ending }) => !ending);
    world.require(!holder, "a key has one unfinished run", () => `${life.runId} takes the key of ${holder?.runId}`);
    const how = taking.t === "redrive" ? "redrive" : life.origin.forkedFrom ? "fork" : "start";
    if (rivals.length > 0) world.count(`key taken over by a ${how}`);
  });

  // Whoever is refused asks again when a run ends, and whoever meets a fault asks until it is answered.
  world.on("key in use", (request: string, holder: string, sentAt: number) => {
    world.count(`key refused to a ${request.split(" ")[0]}`);
    const wasHeld = ledger.livesOf(holder).some((life) => !life.ending || life.all("end").at(-1).time >= sentAt);
    world.require(wasHeld, "no key is stranded", () => `"${request}" is refused for ${holder}, which had ended`);
  });

  // A request that meets a fault may leave a claim, which holds only an id and keeps nobody out.
  return async () => {
    if (!isCalm(world, "outage", "resent")) return;
    for (const name of [...ledger.records.keys()].filter((key) => key.startsWith("key/"))) {
      const { runId } = JSON.parse((await ledger.store.records.get(name)) ?? "{}");
      const isLeft = ledger.latest(runId)?.erased;
      world.require(!isLeft, "an erased run leaves nothing", () => `${runId} leaves its claim on a key`);
    }
  };
};
