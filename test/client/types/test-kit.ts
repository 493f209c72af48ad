import { createTestRuntime } from "milepost/testing";
import { app } from "./app.ts";

const { state } = await createTestRuntime(app).finish<"counter">("run");
export const count: number = state.count;
// @ts-expect-error The field belongs to the other graph.
state.order;
