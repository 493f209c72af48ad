import { tool } from "ai";
import { agentContext, defineAgent } from "milepost/ai";
import * as z from "zod";
import { model } from "./model.ts";
import { shop } from "./shop.ts";

export const support = defineAgent("support", {
  model,
  instructions: "You help a shop's customers with their orders. Be brief, and write plain text.",
  endUsers: true,
  tools: {
    findOrder: tool({
      description: "Says where one of the customer's orders is.",
      inputSchema: z.object({ order: z.string() }),
      execute: ({ order }, options) => shop.find(agentContext(options).ctx.owner, order),
    }),
    cancelOrder: tool({
      description: "Cancels one of the customer's orders, and refunds it.",
      inputSchema: z.object({ order: z.string() }),
      needsApproval: true,
      execute: ({ order }, options) => {
        const { ctx, idempotencyKey } = agentContext(options);
        return shop.cancel(ctx.owner, order, idempotencyKey);
      },
    }),
  },
});
