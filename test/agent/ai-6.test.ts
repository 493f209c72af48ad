import * as ai from "ai";
import { expect, test, vi } from "vitest";
import "./turns.ts";
import "./approvals.ts";
import "./endings.ts";
import "./operations.ts";

vi.mock("ai", () => import("ai-6"));

test("these tests run on version 6", () => expect("registerTelemetry" in ai).toBe(false));
