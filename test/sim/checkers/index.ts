import type { Checker } from "../scene.ts";
import * as bounds from "./bounds.ts";
import * as callers from "./callers.ts";
import * as outbox from "./outbox.ts";
import { histories, lists, loads, states } from "./reading.ts";
import { erasure, settling } from "./settling.ts";
import * as steps from "./steps.ts";

export const CHECKERS: readonly Checker[] = [
  ...[settling, states, histories, loads, lists, erasure],
  ...[steps, bounds, callers, outbox].flatMap((module) => Object.values(module)),
];
