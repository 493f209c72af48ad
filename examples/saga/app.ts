import { defineApp, onEvent } from "milepost";
import * as z from "zod";
import { orderSaga } from "./graph.ts";
import { standInServices } from "./stand-ins.ts";

const order = orderSaga(standInServices());

export default defineApp({
  graphs: [order],
  triggers: {
    shipments: onEvent(
      order,
      ({ detail: { reference, tracking } }) => ({ runId: reference, signal: { name: "shipped", value: { tracking } } }),
      { detail: z.object({ reference: z.string(), tracking: z.string() }) },
    ),
  },
});
