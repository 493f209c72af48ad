import { action, append, approval, defineGraph, map, route, signal, sleep } from "milepost";
import * as z from "zod";

export const DAY = 24 * 60 * 60_000;

const offline = (): never => {
  throw new Error("The real service is not there.");
};

const pack = defineGraph("pack", {
  state: { items: z.array(z.string()), log: append(z.string()) },
  nodes: { wrap: map({ over: "items", run: offline }), label: offline },
  edges: { start: "wrap", wrap: "label", label: "end" },
});

export const shipping = defineGraph("shipping", {
  state: { items: z.array(z.string()), log: append(z.string()) },
  nodes: { pack, label: offline },
  edges: { start: "pack", pack: "label", label: "end" },
});

export const order = defineGraph("order", {
  state: { approved: z.boolean().default(false), paid: z.number().default(0), log: append(z.string()) },
  nodes: {
    review: approval({
      into: "approved",
      approvers: ["finance@example.com"],
      timeoutMs: 30 * DAY,
      remindEveryMs: 7 * DAY,
      onTimeout: "lapse",
    }),
    payment: signal("paid", { into: "paid" }),
    coolOff: sleep(14 * DAY),
    ship: action(() => ({ log: ["shipped"] }), { retry: { attempts: 3, delayMs: 20_000 }, timeoutMs: 60_000 }),
    lapse: () => ({ log: ["lapsed"] }),
  },
  edges: {
    start: "review",
    review: route((state) => (state.approved ? "yes" : "no"), { yes: "payment", no: "review" }),
    payment: "coolOff",
    coolOff: "ship",
    ship: "end",
    lapse: "end",
  },
});
