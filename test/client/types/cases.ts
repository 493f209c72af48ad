import { createClient } from "milepost/client";
import type { app } from "./app.ts";

const client = createClient<typeof app>({ url: "http://127.0.0.1:4780" });

export async function cases(): Promise<unknown[]> {
  const run = await client.run("refund", { input: { order: "A" } });
  const amount: number = run.state.amount;
  const count: number = (await client.get<"counter">(run.id)).state.count;
  const counts: number[] = [
    (await client.wait<"counter">(run.id)).state.count,
    (await client.resume<"counter">(run.id, { interruptId: "i" })).state.count,
    (await client.cancel<"counter">(run.id)).state.count,
    (await client.redrive<"counter">(run.id)).state.count,
    (await client.fork<"counter">(run.id, { step: 0 })).state.count,
    (await client.state<"counter">(run.id)).count,
  ];
  // @ts-expect-error The field belongs to the other graph.
  run.state.count;
  // @ts-expect-error The field is misspelt.
  await client.start("refund", { input: { order: "A", amuont: 1 } });
  // @ts-expect-error The type is wrong.
  await client.start("refund", { input: { order: 1 } });
  // @ts-expect-error There is no such graph.
  await client.get<"refnud">(run.id);
  // @ts-expect-error An answer names its interrupt.
  await client.resume(run.id, { value: true });
  await client.list({ find: "A", owner: "ann", status: "failed", since: "2027-01-01T00:00:00Z" });
  client.stream(run.id, { after: (await client.signal(run.id, "go")).position });
  const untyped = await createClient({ url: "http://127.0.0.1:4780" }).run("any", { input: { free: 1 } });
  return [amount, count, counts, untyped.state.free];
}
