import { describe, expect, test } from "vitest";
import type { Row } from "../../shared/engine/ports/boxes.ts";
import type { Store } from "../../shared/engine/ports/store.ts";
import { collect, upTo } from "./fixtures.ts";

const BOX = "!box";

/** The part of the store's contract that is about boxes, and about swapping a row or a record. */
export function boxesContract(store: () => Pick<Store, "boxes" | "heads" | "logs" | "records">) {
  const keys = async (prefix: string, limit = 100, after?: string) =>
    (await store().boxes.first(BOX, prefix, limit, after)).map(({ key }) => key);
  const fill = (names: string[], box = BOX) =>
    Promise.all(names.map((key) => store().boxes.put(box, { key, body: key })));
  const due = async (time = Infinity) => (await collect(store().heads.due(time))).sort();

  describe("boxes", () => {
    test("an unknown box is empty", async () => {
      const { boxes } = store();
      await boxes.delete(BOX, ["k"]);
      await boxes.delete(BOX, []);
      expect([await boxes.get(BOX, "k"), await keys(""), await keys("", 1, "k")]).toEqual([undefined, [], []]);
    });

    test("a put replaces the whole row", async () => {
      const { boxes } = store();
      for (const row of [
        { key: "__proto__", body: "語".repeat(21_000), dueAt: 0 },
        { key: "__proto__", body: "" },
      ]) {
        await boxes.put(BOX, row);
        expect([await boxes.get(BOX, row.key), await boxes.first(BOX, "", 5)]).toEqual([row, [row]]);
      }
    });

    test("rows come in the order of their keys, by prefix, and from any key on", async () => {
      await fill(["b-2", "a-1", "b-10", "c-1", "b-a", "b-B", "b"]);
      await fill(["b-0"], `${BOX}2`);
      expect(await keys("")).toEqual(["a-1", "b", "b-10", "b-2", "b-B", "b-a", "c-1"]);
      expect(await keys("b-")).toEqual(["b-10", "b-2", "b-B", "b-a"]);
      expect(await keys("b-", 2)).toEqual(["b-10", "b-2"]);
      expect(await keys("b-", 2, "b-2")).toEqual(["b-B", "b-a"]);
      // A row may be deleted between one page and the next.
      expect(await keys("b-", 2, "b-11")).toEqual(["b-2", "b-B"]);
      expect([await keys("b-", 2, "b-a"), await keys("d")]).toEqual([[], []]);
    });

    test("several megabytes of rows come back whole, page by page", async () => {
      const { boxes } = store();
      const written = upTo(40).map((n) => ({ key: `k${100 + n}`, body: "語".repeat(21_000) }));
      await Promise.all(written.map((row) => boxes.put(BOX, row)));
      const read: Row[] = [];
      for (let page = await boxes.first(BOX, "k", 1000); page.length > 0; ) {
        read.push(...page);
        page = await boxes.first(BOX, "k", 1000, page.at(-1).key);
      }
      expect(read).toEqual(written);
    });

    test("a delete takes any number of rows, named twice or absent, and no other", async () => {
      const many = upTo(60).map((n) => `k${n}`);
      await fill([...many, "kept"]);
      await fill(["k1"], `${BOX}2`);
      await store().boxes.delete(BOX, ["k1", "absent", ...many]);
      expect(await keys("")).toEqual(["kept"]);
      expect(await store().boxes.get(`${BOX}2`, "k1")).toBeDefined();
    });

    test("a box is due among the runs for as long as a row of it is", async () => {
      const { boxes, heads } = store();
      await heads.mark({ runId: "r", mark: 1, dueAt: 20 });
      await boxes.put(BOX, { key: "early", body: "1", dueAt: 10 });
      await boxes.put(BOX, { key: "never", body: "1" });
      await boxes.swap("!late", "k", undefined, { body: "1", dueAt: 30 });
      expect([await due(9), await due(10), await due()]).toEqual([[], [BOX], [BOX, "!late", "r"]]);
      await boxes.swap("!late", "k", "1", { body: "1" });
      await boxes.delete(BOX, ["early"]);
      expect(await due()).toEqual(["r"]);
    });

    test("a box is no run", async () => {
      const { boxes, heads, logs } = store();
      await boxes.put(BOX, { key: "k", body: "1", dueAt: 1 });
      expect(await heads.get(BOX)).toBeUndefined();
      expect((await heads.list({ limit: 5 })).items).toEqual([]);
      expect(await logs.last({ runId: BOX, kind: "journal" })).toBeUndefined();
    });
  });

  const row = {
    get: async () => (await store().boxes.get(BOX, "k"))?.body,
    swap: (before?: string, body?: string) =>
      store().boxes.swap(BOX, "k", before, body === undefined ? body : { body }),
  };
  const record = {
    get: () => store().records.get("k"),
    swap: (before?: string, after?: string) => store().records.swap("k", before, after),
  };

  describe.each([
    ["a row", row],
    ["a record", record],
  ])("a swap of %s", (_, { get, swap }) => {
    test("creates, replaces and deletes only what is as expected, and tells empty from absent", async () => {
      expect([await swap("", "a"), await swap("a", undefined), await get()]).toEqual([false, false, undefined]);
      expect([await swap(undefined, undefined), await swap(undefined, ""), await get()]).toEqual([true, true, ""]);
      expect([await swap(undefined, "a"), await swap(undefined, undefined), await get()]).toEqual([false, false, ""]);
      expect([await swap("", "a"), await swap("A", "b"), await swap("a", "a")]).toEqual([true, false, true]);
      expect([await swap("b", undefined), await get()]).toEqual([false, "a"]);
      expect([await swap("a", undefined), await get()]).toEqual([true, undefined]);
    });

    test("has one winner among 20, whose value is the one stored", async () => {
      for (const round of upTo(2)) {
        const [before, rivals] = [await get(), upTo(20).map((n) => `${round}-${n}`)];
        const won = await Promise.all(rivals.map((rival) => swap(before, rival)));
        expect(rivals.filter((_, index) => won[index])).toEqual([await get()]);
      }
    });
  });
}
