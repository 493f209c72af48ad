/** Quorums: who is counted, when the votes decide, and what each voter is told. */
import { isDeepStrictEqual } from "node:util";
import type { Notice } from "../../../shared/engine/ports/runner.ts";
import type { RunView } from "../../../shared/run/model/public-types.ts";
import { isOpen } from "../answerers.ts";
import type { Wait } from "../blocks.ts";
import type { Life, Of } from "../life.ts";
import { approversIn, quorumIn, type Version } from "../names.ts";
import { Poll } from "../poll.ts";
import type { Told } from "../requests.ts";
import type { Checker, Scene } from "../scene.ts";
import type { Ballot } from "../voters.ts";
import { SKEW_MS } from "../world.ts";
import { groundsFor, mayAnswer } from "./answers.ts";
import { KEPT } from "./callers.ts";

const ONCE = "each approver counts once";
const DECIDES = "the votes decide";

const pollOf = ({ positions }: Life, id: string): Poll | undefined =>
  positions.within("").find(({ wait }) => wait && "id" in wait.wait && wait.wait.id === id && wait.wait.quorum)?.poll;

/** Whether the votes so far decide an approval on a version that the run has yet to take up. */
function isDecidedOn({ program }: Scene, life: Life, { ask }: Ballot, version: Version): boolean {
  const node = life.all("wait", ({ wait }) => wait === ask)[0].node;
  const quorum = quorumIn(version, program.nodes.get(node) as Wait);
  const poll = new Poll({ approvers: approversIn(version, quorum), quorum });
  for (const vote of life.all("vote", ({ id }) => id === ask.id)) poll.add(vote);
  return poll.verdict !== undefined;
}

export const counts: Checker = ({ world, ledger, program }) => {
  const ballots: Ballot[] = [];
  world.on("voting", (ballot: Ballot) => ballots.push(ballot));
  world.on("vote", (life: Life, { id, voter, value }: Of<"vote">) => {
    const isSent = ballots.some(
      (ballot) =>
        ballot.ask.id === id &&
        ballot.approver === voter &&
        ballot.value === value &&
        ballot.versions.some((version) => mayAnswer(life, ballot, version)),
    );
    world.require(isSent && pollOf(life, id)?.awaited.includes(voter), ONCE, () => `${voter} votes ${value} on ${id}`);
  });
  world.on("answer", (life: Life, { id, node, value, seq }: Of<"answer">) => {
    const poll = pollOf(life, id);
    if (!poll && typeof value !== "boolean") return;
    const isQuorum = (program.nodes.get(node) as Wait).quorum;
    world.require(isQuorum && poll?.verdict === value, DECIDES, () => `${id} is ${value} at ${JSON.stringify(poll)}`);
    world.count(life.all("vote").at(-1)?.seq === seq ? `quorum ${value}` : "quorum decided by a deploy");
    if (poll && poll.votes.length < poll.cast.length) world.count("vote of a former approver left out");
  });
  world.on("expire", (life: Life, { id = "" }: Of<"expire">) => {
    if (pollOf(life, id)?.votes.length) world.count("quorum timed out with votes");
  });
  return () => {
    for (const life of ballots.length > 0 ? ledger.lives : []) {
      life.replay((fact, positions) => {
        const { poll, wait } = positions.of(fact);
        // Only a deploy can leave an approval open that its votes have decided.
        const isMissed =
          (fact.t === "vote" || fact.t === "expire") && wait && "quorum" in wait.wait && poll?.verdict !== undefined;
        const hasChanged = () =>
          [...life.inherited, ...life.facts].some(
            (each) => each.t === "readdress" && "id" in fact && each.id === fact.id,
          );
        world.require(!isMissed || hasChanged(), DECIDES, () => `${life.runId} has a ${fact.t} after the decision`);
      });
      for (const { poll, wait } of life.positions.within(""))
        if (wait?.wait.kind === "approval" && wait.wait.quorum)
          world.require(poll?.verdict === undefined, DECIDES, () => `${life.runId} waits at ${JSON.stringify(poll)}`);
    }
  };
};

export const voters: Checker = (scene) => {
  const { world } = scene;
  const guarantee = "each voter is told the truth";
  const acknowledged = new Set<string>();
  world.on("told vote", (life: Life, ballot: Ballot, { value: run, refusal, version }: Told<RunView>) => {
    const { ask, approver, value } = ballot;
    const [stored] = life.all("vote", ({ id, voter }) => id === ask.id && voter === approver);
    const what = () =>
      `The ${value} of ${approver} on ${ask.id} got ${refusal ?? run?.status}, and ${stored?.value} is stored`;
    const isStored = stored?.value === value;
    world.count(`vote ${refusal ?? (acknowledged.has(`${ask.id} ${approver}`) ? "repeated" : "accepted")}`);
    if (!refusal) {
      acknowledged.add(`${ask.id} ${approver}`);
      world.require(isStored, KEPT, what);
      const staysOpen = !run || !isOpen(life, ask) || run.interrupts.some(({ id }) => id === ask.id);
      return world.require(staysOpen, guarantee, what);
    }
    const { isClosed, isLeftOut } = groundsFor(scene, life, ballot, version);
    // A process whose clock is behind may have taken the same vote since.
    const isNearDeadline = stored && stored.time + SKEW_MS >= (ask.until ?? Infinity);
    if (refusal === "already_settled" && stored && !isStored) world.count("changed vote refused");
    const isTrue = {
      already_settled: isStored ? isNearDeadline : isClosed || stored !== undefined,
      link_spent: isClosed || isLeftOut || stored !== undefined || isDecidedOn(scene, life, ballot, version),
      forbidden: isLeftOut,
    }[refusal];
    world.require(isTrue ?? life.erased, guarantee, what);
  });
};

export const reminders: Checker = ({ world }) => {
  const guarantee = "only those who have not voted are reminded";
  const stored = new Set<string>();
  world.on("notify", (life: Life, { id, links }: Of<"notify">) => {
    const [poll, names] = [pollOf(life, id), links.map(({ approver }) => approver)];
    stored.add(`${id} ${names}`);
    if (!poll) return;
    world.require(isDeepStrictEqual(names, poll.awaited), guarantee, () => `${id} is sent to ${names}`);
    if (poll.votes.length > 0) world.count("voter left out of a notice");
  });
  world.on("notice", ({ interrupt: { id }, links }: Notice) => {
    const names = links.map(({ approver }) => approver);
    world.require(stored.has(`${id} ${names}`), guarantee, () => `${id} reaches ${names}`);
  });
};
