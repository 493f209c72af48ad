/** Where a schedule must end up once its faults have stopped. */
import { mailboxOf } from "../../../shared/engine/journal/letters.ts";
import { linkKey } from "../../../shared/engine/journal/link-tokens.ts";
import { chunksOf, folderOf, journalOf } from "../../../shared/engine/journal/slots.ts";
import type { Life } from "../life.ts";
import type { Told } from "../requests.ts";
import type { Checker, Scene } from "../scene.ts";
import { kept, reader } from "./reading.ts";

export async function dueRuns({ ledger }: Pick<Scene, "ledger">): Promise<string[]> {
  const due = [];
  for await (const runId of ledger.store.heads.due(Number.MAX_SAFE_INTEGER)) due.push(runId);
  return due;
}

export const settling: Checker = (scene) => async () => {
  const { world, ignored } = scene;
  const guarantee = "no run is stranded";
  for (const life of kept(scene)) {
    const { status, interrupts, signals, wakesAt, awaiting } = await reader(scene).get(life.runId);
    // `childEndings` requires that a child which is waited for has yet to end.
    const isAtRest = status === "paused" || (status === "sleeping" && awaiting);
    const isIgnored = isAtRest && interrupts.every(({ id }) => ignored.has(id)) && !signals && !wakesAt;
    world.count(`ended ${status}`);
    world.require(
      life.ending ? status === life.ending.status : isIgnored,
      guarantee,
      () => `${life.runId} is left ${status}`,
    );
  }
  const due = await dueRuns(scene);
  world.require(
    due.length === 0 && world.busy === 0,
    guarantee,
    () => `Still due: [${due}]. Still at work: ${world.busy}`,
  );
};

export const erasure: Checker = ({ world, ledger }) => {
  const guarantee = "an erased run leaves nothing";
  world.on("told delete", (life: Life, { refusal }: Told) => {
    const isTrue = refusal === "run_not_finished" ? life.erased || life.all("redrive").length > 0 : life.erased;
    world.require(isTrue, guarantee, () => `The delete of ${life.runId} got ${refusal}`);
  });
  return async () => {
    const { logs, heads, attempts, blobs, records, boxes } = ledger.store;
    for (const life of ledger.lives.filter((each) => each.erased && ledger.latest(each.runId) === each)) {
      const { runId } = life;
      const blobKeys = [...ledger.blobs.keys()].filter((key) => key.startsWith(folderOf(runId)));
      const links = [...life.all("link").map(({ link }) => link), ...life.all("notify").flatMap((fact) => fact.links)];
      // A link's record that lands after the erasure began may stay. It holds only the run's id, and opens nothing.
      const erasedAt = life.all("erase")[0].time;
      const linkKeys = links
        .map(({ hash }) => linkKey(hash))
        .filter((key) => (ledger.records.get(key) ?? 0) < erasedAt);
      const remains = {
        // A crash may leave the tombstone, and a late write a no-op. Neither holds data.
        journal: (await logs.read(journalOf(runId), 0)).slots.some(({ body }) => !/"t":"(erase|noop)"/.test(body)),
        chunks: await logs.last(chunksOf(runId)),
        attempt: (await Promise.all(ledger.attempts.map(([id, key]) => id === runId && attempts.get(id, key)))).some(
          Boolean,
        ),
        letter: (await boxes.first(mailboxOf(runId), "", 1)).length > 0,
        head: await heads.get(runId),
        blob: (await Promise.all(blobKeys.map(blobs.get))).some(Boolean),
        link: (await Promise.all(linkKeys.map(records.get))).some(Boolean),
      };
      const left = Object.keys(remains).filter((key) => remains[key]);
      world.require(left.length === 0, guarantee, () => `${runId} leaves: ${left}`);
    }
  };
};
