import type { Checker } from "../scene.ts";
import { answers, rights } from "./answers.ts";
import * as bounds from "./bounds.ts";
import { callbacks } from "./callbacks.ts";
import { cancels, redrives, starts, views } from "./callers.ts";
import { calm } from "./calm.ts";
import * as children from "./children.ts";
import { conflicts } from "./conflicts.ts";
import { deliveries } from "./deliveries.ts";
import * as detached from "./detached.ts";
import { effects } from "./effects.ts";
import * as failures from "./failures.ts";
import { keys } from "./keys.ts";
import * as outbox from "./outbox.ts";
import * as pools from "./pools.ts";
import * as quorums from "./quorums.ts";
import * as races from "./races.ts";
import { histories, lists, loads, states } from "./reading.ts";
import { erasure, settling } from "./settling.ts";
import { senders } from "./signals.ts";
import * as steps from "./steps.ts";

export const CHECKERS: readonly Checker[] = [
  ...[children, pools, races, quorums, steps, bounds, failures, detached].flatMap((module) => Object.values(module)),
  ...[
    answers,
    rights,
    callbacks,
    starts,
    views,
    cancels,
    redrives,
    senders,
    calm,
    deliveries,
    effects,
    conflicts,
    keys,
  ],
  ...[settling, states, histories, loads, lists, erasure],
  ...Object.values(outbox),
];
