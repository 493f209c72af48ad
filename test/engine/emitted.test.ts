import { parallel, sleep } from "milepost";
import { expect, test } from "vitest";
import * as z from "zod";
import { aborted, collect, line, open } from "./setup.ts";

test("a node reads what a stopped one had emitted, and nothing from before the position", async () => {
  const talk = async (_, ctx) => {
    ctx.emit("Hel");
    ctx.emit("lo");
    await aborted(ctx.signal);
    ctx.emit(" too late");
  };
  const graph = line(
    "talk",
    { since: z.string().default(""), said: z.string().default("") },
    {
      before: (_, ctx) => ctx.emit("old"),
      mark: (_, ctx) => ({ since: ctx.position }),
      race: parallel({ talk, late: sleep(500) }, { need: 1 }),
      keep: async ({ since }, ctx) => ({ said: (await ctx.emitted(since)).map(({ chunk }) => chunk).join("") }),
    },
  );
  const runtime = open(graph);
  const { id, state } = await runtime.run("talk");
  expect(state.said).toBe("Hello");
  const streamed = await collect(runtime.stream(id, { after: state.since }));
  expect(streamed.flatMap(({ chunk }) => chunk ?? [])).toEqual(["Hel", "lo"]);
});

test("ctx.emitted refuses what is no position", async () => {
  const { error } = await open(line("bad", {}, { read: (_, ctx) => ctx.emitted("") })).run("bad");
  expect(error.message).toContain("ctx.position");
});
