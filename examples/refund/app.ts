import { defineApp, onEvent, onMessage, onSchedule, onUpload } from "milepost";
import * as z from "zod";
import { refund } from "./graph.ts";
import { oldestOpenReturn } from "./shop.ts";

const request = z.object({ order: z.string().min(1) });

/** The order names the run, so it gets one refund however many of these sources ask. */
const refundOf = (order: string): { runId: string; input: { order: string } } => ({
  runId: `refund-${order}`,
  input: { order },
});

/** With no `notify` hook, the local host prints each approval's link. notifying.ts adds one. */
export default defineApp({
  graphs: [refund],
  triggers: {
    returns: onEvent(refund, ({ detail }) => refundOf(detail.order), { detail: request }),
    requests: onMessage(refund, ({ body }) => refundOf(body.order), { body: request }),
    slips: onUpload(refund, ({ key }) => {
      const order = /^returns\/([\w-]+)\.pdf$/i.exec(key)?.[1];
      return order ? refundOf(order) : undefined;
    }),
    backlog: onSchedule(refund, async () => refundOf(await oldestOpenReturn())),
  },
});
