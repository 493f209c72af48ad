import { describe, expect, test } from "vitest";
import type { Listing, LookupRow, Store } from "../../shared/engine/ports/store.ts";
import { STATUSES } from "../../shared/run/model/public-types.ts";
import { journal, listing, posting, slot, upTo, walk } from "./fixtures.ts";

const lookup = (rest: Partial<LookupRow> = {}): LookupRow => ({
  runId: "r",
  name: "email",
  term: "a",
  graph: "g",
  createdAt: 1000,
  seq: 1,
  ...rest,
});

/** The part of the store's contract that is about lists of runs. */
export function listsContract(store: () => Pick<Store, "logs" | "heads">) {
  async function begin(runId: string, listed: Listing) {
    const begins = listed.since === undefined ? undefined : { graph: listed.graph, at: listed.createdAt };
    await store().heads.mark({ runId, mark: 1, listing: listed });
    await store().logs.append({ ...journal, runId }, slot(1, { begins }));
  }
  const ids = async (query = {}) =>
    (await store().heads.list({ limit: 100, ...query })).items.map(({ runId }) => runId);

  describe("lists", () => {
    test("every list pages newest first, through equal times and both formats, with no row lost or repeated", async () => {
      const { heads } = store();
      const rows = upTo(42).map((n) => ({
        runId: `run-${100 + n}`,
        ...listing({
          graph: n % 3 ? "g" : "g1",
          status: STATUSES[n % 7],
          createdAt: 995 + Math.floor(n / 5),
          asking: n % 7 < 2 && n % 4 !== 1,
          ...(n % 5 > 0 && { since: 1004 + ((n * 11) % 9), owner: n % 2 ? "ann" : "Ann" }),
        }),
      }));
      for (const { runId, ...listed } of rows) await begin(runId, listed);
      await heads.post(posting());
      const filters = [
        {},
        { since: 1000 },
        { graph: "g" },
        { graph: "unknown" },
        { statuses: [] },
        { statuses: ["paused", "failed", "paused"] },
        { statuses: ["paused"], since: 1006 },
        { statuses: ["failed"], owner: "ann" },
        { graph: "g1", statuses: ["completed"] },
        { asking: true },
        { asking: true, graph: "g1" },
      ];
      for (const filter of filters as object[]) {
        const { graph, statuses, asking, owner, since = 0 }: Parameters<typeof heads.list>[0] = { ...filter, limit: 1 };
        const expected = rows
          .filter((row) => (!graph || row.graph === graph) && (statuses?.includes(row.status) ?? true))
          .filter((row) => (!asking || row.asking) && (!owner || row.owner === owner))
          .map((row) => ({ runId: row.runId, at: (statuses && row.since) ?? row.createdAt }))
          .filter(({ at }) => at >= since)
          .sort((a, b) => a.at - b.at)
          .reverse();
        for (const limit of [expected.length > 12 ? 14 : 2, 1000]) {
          expect(await walk(limit, (cursor) => heads.list({ ...filter, limit, cursor }))).toMatchObject(expected);
        }
      }
    });

    test("a run moves between the lists by status, keeps its place by start, and a cursor outlives its row", async () => {
      const { heads } = store();
      for (const n of upTo(3)) await begin(`r${n}`, listing({ createdAt: n, since: n }));
      const { cursor } = await heads.list({ statuses: ["running"], limit: 1 });
      for (const n of [3, 2]) {
        const paused = listing({ createdAt: n, status: "paused", since: 10 - n });
        await heads.settle({ runId: `r${n}`, mark: 2, settled: 2, listing: paused });
      }
      expect(await ids({ statuses: ["running"], cursor })).toEqual(["r1"]);
      expect([await ids({ statuses: ["paused"] }), await ids()]).toEqual([
        ["r2", "r3"],
        ["r3", "r2", "r1"],
      ]);
    });

    test.each(["overwrite", "erase"])("a run's first entry lists it until an %s", async (how) => {
      const { logs, heads } = store();
      await logs.append(journal, slot(3, { begins: { graph: "g", at: 1, alias: "other" } }));
      await logs.append(journal, slot(3, { begins: { graph: "lost", at: 2 } }));
      const lists = async () => [await ids(), await ids({ graph: "g" }), await heads.withAlias("other")];
      expect(await lists()).toEqual([["r"], ["r"], ["r"]]);
      await (how === "erase" ? logs.erase(journal, 4) : logs.overwrite(journal, slot(3)));
      expect(await lists()).toEqual([[], [], []]);
    });

    test("heads are read together, with all that they were given", async () => {
      const { heads } = store();
      const listed = listing({ since: 1500, owner: "\ud800#1", fields: { a: "語", b: 2 }, error: { code: "x" } });
      await heads.mark({ runId: "r7", mark: 1, listing: listed });
      await heads.mark({ runId: "r140", mark: 1 });
      const found = await heads.getAll([...upTo(150).map((n) => `r${n}`), "r7"]);
      expect(found.toSorted((a, b) => a.runId.length - b.runId.length)).toEqual([
        { runId: "r7", mark: 1, settled: 0, listing: listed },
        { runId: "r140", mark: 1, settled: 0 },
      ]);
    });

    test("fields are set only on a listed head that knows of no later entry", async () => {
      const { heads } = store();
      await heads.mark({ runId: "r", mark: 3, listing: listing({ since: 1000 }) });
      await heads.setFields("r", 3, { a: 3 });
      await heads.setFields("r", 2, { a: 2 });
      await heads.setFields("gone", 3, { a: 3 });
      expect(await heads.getAll(["r", "gone"])).toMatchObject([{ listing: { fields: { a: 3 } } }]);
    });

    test("a late lookup row brings back no earlier term, of this run or of an earlier one with its id", async () => {
      const { heads } = store();
      const terms = async () => [await ids({ term: "a" }), await ids({ term: "b" })];
      for (const row of [{}, { term: "b", seq: 10 }, { seq: 9 }]) await heads.putLookup(lookup(row));
      expect(await terms()).toEqual([[], ["r"]]);
      for (const row of [{ term: undefined, seq: 11 }, { seq: 10 }]) await heads.putLookup(lookup(row));
      expect(await terms()).toEqual([[], []]);
      for (const row of [{ createdAt: 2000 }, { term: "b", seq: 12 }]) await heads.putLookup(lookup(row));
      expect(await terms()).toEqual([["r"], []]);
    });

    test("a run with one term in two rows is listed once, for as long as either has it", async () => {
      const { heads } = store();
      for (const runId of ["r", "r!", "r2"])
        for (const name of ["x", "y"]) await heads.putLookup(lookup({ runId, name }));
      await heads.putLookup(lookup({ name: "x", term: "b", seq: 2 }));
      const all = await walk(1, (cursor) => heads.list({ term: "a", limit: 1, cursor }));
      expect(all).toEqual(["r2", "r!", "r"].map((runId) => ({ runId, at: 1000, graph: "g" })));
    });

    test.each(["remove", "removeLookups"] as const)("%s takes one run's lookup rows", async (method) => {
      const { heads } = store();
      for (const runId of ["r", "r2"]) await heads.putLookup(lookup({ runId }));
      await heads[method]("r");
      expect(await ids({ term: "a" })).toEqual(["r2"]);
    });
  });
}
