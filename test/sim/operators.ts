/** Those who start, watch, cancel, redrive, fork and delete runs. */
import type { Bounds } from "../../shared/graph/model/spec.ts";
import type { Life, Of } from "./life.ts";
import { deliver, insist } from "./requests.ts";
import type { Scene } from "./scene.ts";
import { GRAPH, LIMITS, SUBMITTED_GRAPH } from "./versions.ts";

const by = { via: "api" } as const;
/** What a start gets while a deploy that fits nothing is out, or while its id is being erased. */
const NOT_YET = ["unknown_graph", "missing_state_field", "run_exists"];
const MOST_LIVES = 5;
/** Callers whose names tell the checkers what they asked for. */
export const FORCER = "cancels with force";
export const LIFTER = "redrives with the graph's limits";

const hasRoom = ({ ledger }: Scene): boolean => ledger.lives.filter(({ origin }) => !origin.parent).length < MOST_LIVES;

async function start(scene: Scene, runId: string): Promise<void> {
  const { world, program } = scene;
  const { chance, pick, between, span } = world.dice;
  const lower: Bounds[] = [
    { maxSteps: between(1, 6) },
    { maxVisitsPerNode: between(1, 2) },
    { timeLimitMs: span(8000) },
  ];
  const input = { tenant: runId === "run-2" ? "second" : "first" };
  const request = { runId, input, limits: chance(0.25) ? pick(lower) : undefined };
  const submits = program.submitted && chance(0.7);
  const triggered = !submits && !program.keyed && chance(0.25);
  if (submits) await insist(scene, "submit", ({ operations }) => operations.submitGraph(scene.spec));
  const send = async (): Promise<void> => {
    const told = await insist<unknown>(
      scene,
      `start ${runId}`,
      (served) =>
        triggered
          ? deliver(served, runId, request)
          : served.operations.start(submits ? SUBMITTED_GRAPH : GRAPH, request, by),
      NOT_YET,
    );
    // The key is most wanted just as it comes free.
    if (told.refusal === "key_in_use") return void world.once("end", () => world.spawn(span(2000), send));
    world.count(triggered ? "triggered" : submits ? "submitted" : "started");
    world.emit("told start", runId, told);
  };
  if (chance(0.3)) world.spawn(span(triggered ? 20_000 : 100), send);
  await send();
}

async function cancel(scene: Scene, life: Life): Promise<void> {
  const force = scene.world.dice.chance(0.2);
  const told = await insist(scene, `cancel ${life.runId}`, ({ operations }) =>
    operations.cancel(life.runId, { force }, force ? { ...by, id: FORCER } : by),
  );
  scene.world.emit("told cancel", life, force, told);
}

async function redrive(scene: Scene, life: Life, end: Of<"end">): Promise<void> {
  const lifts = scene.world.dice.chance(0.4);
  const patch = { mended: true, ...(end.failure?.code === "conflicting_update" && { pick: "settled" }) };
  const told = await insist(scene, `redrive ${life.runId}`, ({ operations }) =>
    operations.redrive(life.runId, { patch, limits: lifts ? LIMITS : undefined }, lifts ? { ...by, id: LIFTER } : by),
  );
  scene.world.emit("told redrive", life, end, told);
}

/** Reads the stream in short connections, each going on from the last. */
async function watch(scene: Scene, life: Life): Promise<void> {
  const { world } = scene;
  const position = { after: 0, afterChunk: 0 };
  for (let connections = 0; connections < 3 && !life.erased; connections++) {
    await insist(scene, `stream ${life.runId}`, async ({ operations }) => {
      const leave = new AbortController();
      world.clock.after(world.dice.span(2000), () => leave.abort());
      for await (const item of operations.stream(life.runId, { ...position, signal: leave.signal })) {
        if (life.erased) return;
        world.emit("streamed", life, item);
        if (item.type === "chunk") position.afterChunk = item.number;
        else position.after = item.sequence;
      }
    });
    await world.sleep(world.dice.span(20_000));
  }
}

/** Each way of reading a run, at a moment when it may be changing. */
async function look(scene: Scene, life: Life): Promise<void> {
  const { world } = scene;
  const { runId } = life;
  const way = world.dice.pick(["get", "wait", "events", "stateAt", "inbox"]);
  const seq = life.seq;
  const { value } = await insist<unknown>(scene, `${way} ${runId}`, ({ operations }) => {
    if (way === "inbox") return operations.inbox({});
    if (way !== "wait") return operations[way](runId, 1);
    const leave = new AbortController();
    world.clock.after(1000, () => leave.abort());
    return operations.wait(runId, leave.signal);
  });
  if (way === "get" || way === "wait") world.emit("told run", life, seq, value);
}

async function fork(scene: Scene, life: Life): Promise<void> {
  const { world, program } = scene;
  const isStep = ({ node, delta, race }: Of<"done">): unknown =>
    delta && !race && node !== "undo" && ["step", "map"].includes(program.nodes.get(node)?.kind as string);
  const step = world.dice.pick(life.all("done", isStep))?.step;
  if (step === undefined) return;
  const request = { step, runId: `${life.runId}.fork${life.seq}` };
  const send = ({ operations }) =>
    life.erased ? Promise.resolve(undefined) : operations.fork(life.runId, request, by);
  const told = await insist(scene, `fork ${life.runId}`, send);
  if (!told.value) return;
  world.count("forked");
  world.emit("told start", request.runId, told);
}

async function erase(scene: Scene, life: Life): Promise<void> {
  const { world } = scene;
  const told = await insist(scene, `delete ${life.runId}`, ({ operations }) => operations.delete(life.runId, by));
  world.emit("told delete", life, told);
  const reuses = !life.origin.forkedFrom && !life.origin.parent && !scene.program.submitted && hasRoom(scene);
  if (told.refusal || !reuses || world.dice.chance(0.5)) return;
  world.count("id used again");
  await start(scene, life.runId);
}

export function operate(scene: Scene, runs: number): void {
  const { world, program } = scene;
  const { chance, span } = world.dice;
  for (let index = 0; index < runs; index++)
    world.spawn(span(program.pool || program.keyed ? 600 : 10_000), () => start(scene, `run-${index}`));

  world.on("started", (life: Life) => {
    if (chance(0.12)) world.spawn(span(60_000), () => cancel(scene, life));
    if (chance(0.15)) world.spawn(span(1000), () => watch(scene, life));
  });
  for (const moment of ["done", "answer", "adopt", "erase"])
    world.on(
      moment,
      (life: Life) => chance(moment === "done" ? 0.04 : 0.2) && world.spawn(span(50), () => look(scene, life)),
    );
  // A cancel is most telling just as something else happens.
  for (const moment of ["wait", "answer", "undo", "block"])
    world.on(
      moment,
      (life: Life) => chance(moment === "block" ? 0.3 : 0.03) && world.spawn(span(300), () => cancel(scene, life)),
    );

  world.on("wait", (life: Life, { wait: { kind } }: Of<"wait">) => {
    if ((kind === "child" || kind === "pool") && chance(0.04)) world.spawn(span(3000), () => cancel(scene, life));
  });

  // A parent and its child are erased together, as by someone who clears out an order.
  world.on("erase", ({ origin }: Life) => {
    const isKin = (other: Life) => other.origin.key === origin.parent?.key || other.origin.parent?.key === origin.key;
    for (const life of scene.ledger.lives.filter((other) => isKin(other) && other.ending && !other.erased))
      if (chance(0.4)) world.spawn(span(100), () => erase(scene, life));
  });

  world.on("end", (life: Life, end: Of<"end">) => {
    if ((end.failure || end.undoError) && life.all("redrive").length < 2 && chance(0.7))
      world.spawn(span(5000), () => redrive(scene, life, end));
    if (!life.origin.forkedFrom && hasRoom(scene) && chance(program.keyed ? 0.3 : 0.12))
      world.spawn(span(3000), () => fork(scene, life));
    if (chance(program.generations > 1 ? 0.3 : 0.15))
      world.spawn(span(60_000) + (chance(0.3) ? 120_000 : 0), () => erase(scene, life));
  });
}
