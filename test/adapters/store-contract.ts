import { beforeEach, describe, expect, test } from "vitest";
import type { LogId, Slot, Store } from "../../shared/engine/ports/store.ts";
import { boxesContract } from "./boxes-contract.ts";
import { collect, journal, listing, posting, slot, upTo, walk } from "./fixtures.ts";
import { listsContract } from "./lists-contract.ts";

/** What every store must do. `fresh` gives an empty one. */
export function storeContract(fresh: () => Store | Promise<Store>) {
  let logs: Store["logs"];
  let heads: Store["heads"];
  let records: Store["records"];
  let attempts: Store["attempts"];
  let blobs: Store["blobs"];
  let boxes: Store["boxes"];
  beforeEach(async () => {
    ({ logs, heads, records, attempts, blobs, boxes } = await fresh());
  });
  const seqs = async (log = journal) => (await logs.read(log, 0)).slots.map(({ seq }) => seq);

  describe("logs", () => {
    test("an unknown log is empty", async () => {
      expect(await logs.read(journal, 0)).toEqual({ slots: [], more: false });
      expect(await logs.last(journal)).toBeUndefined();
    });

    test("of 20 racing appends to one slot, only the stored one is told that it won", async () => {
      const rivals = upTo(20).map((n) => slot(1, { writer: `rival${n}` }));
      const won = await Promise.all(rivals.map((rival) => logs.append(journal, rival)));
      expect((await logs.read(journal, 0)).slots).toEqual(rivals.filter((_, index) => won[index]));
      expect(await logs.append(journal, rivals[won.indexOf(true)])).toBe(false);
    });

    test("reads rise numerically from any position, and know when they are at the end", async () => {
      for (const seq of [...upTo(11), 2 ** 40]) await logs.append(journal, slot(seq));
      expect(await logs.read(journal, 9, 2)).toEqual({ slots: [slot(9), slot(10)], more: true });
      expect(await logs.read(journal, 11, 2)).toEqual({ slots: [slot(11), slot(2 ** 40)], more: false });
      expect(await logs.read(journal, 12)).toEqual({ slots: [slot(2 ** 40)], more: false });
      expect(await logs.read(journal, 2 ** 41)).toEqual({ slots: [], more: false });
      expect(await logs.last(journal)).toEqual(slot(2 ** 40));
    });

    test("the last slot may be asked for from a position, and keeps its pointer to a stop", async () => {
      await logs.append(journal, slot(3, { stop: 2 }));
      expect([await logs.last(journal, 3), await logs.last(journal, 4)]).toEqual([slot(3, { stop: 2 }), undefined]);
    });

    test("a log of several megabytes comes back whole", async () => {
      const written = upTo(60).map((seq) => slot(seq, { body: `"${"語".repeat(21_000)}"` }));
      for (const one of written) await logs.append(journal, one);
      const read: Slot[] = [];
      for (let more = true; more; ) {
        const page = await logs.read(journal, read.length + 1);
        read.push(...page.slots);
        more = page.more;
      }
      expect(read).toEqual(written);
    });

    test("a snapshot can be replaced, and stays below the entries", async () => {
      await logs.append(journal, slot(1));
      await logs.overwrite(journal, slot(0));
      await logs.overwrite(journal, slot(0, { body: "", format: 7 }));
      expect((await logs.read(journal, 0)).slots).toEqual([slot(0, { body: "", format: 7 }), slot(1)]);
      expect(await logs.last(journal)).toEqual(slot(1));
    });

    test("erasing takes the slots below a point, and nothing else", async () => {
      const others: LogId[] = [
        { runId: "r", kind: "chunks" },
        { runId: "r1", kind: "journal" },
      ];
      for (const log of others) await logs.append(log, slot(1));
      await heads.mark({ runId: "r", mark: 1 });
      await heads.post(posting());
      await Promise.all([0, ...upTo(40)].map((seq) => logs.append(journal, slot(seq))));
      await logs.erase(journal, 0);
      expect(await seqs()).toEqual([0, ...upTo(40)]);
      await logs.erase(journal, 39);
      expect(await seqs()).toEqual([39, 40]);
      await logs.erase(journal, Number.POSITIVE_INFINITY);
      expect(await logs.last(journal)).toBeUndefined();
      for (const log of others) expect(await seqs(log)).toEqual([1]);
      expect(await heads.get("r")).toBeDefined();
      expect(await logs.append(journal, slot(1))).toBe(true);
    });
  });

  describe("heads", () => {
    test("a mark only rises, keeps what was settled, and removes what it leaves out", async () => {
      expect(await heads.get("r")).toBeUndefined();
      const first = { runId: "r", mark: 2, dueAt: 0, listing: listing({ asking: true, graph: "a:b.c" }) };
      await heads.mark(first);
      for (const mark of [1, 2]) await heads.mark({ runId: "r", mark, dueAt: 9 });
      expect(await heads.get("r")).toEqual({ ...first, settled: 0 });
      await heads.settle({ ...first, settled: 2 });
      await heads.mark({ runId: "r", mark: 10 });
      expect(await heads.get("r")).toEqual({ runId: "r", mark: 10, settled: 2 });
      expect(await collect(heads.due(100))).toEqual([]);
      expect(await heads.list({ limit: 5 })).toEqual({ items: [], cursors: [] });
    });

    test("settling cannot clear a higher mark", async () => {
      await heads.settle({ runId: "r", mark: 1, settled: 1 });
      expect(await heads.get("r")).toBeUndefined();
      await heads.mark({ runId: "r", mark: 1 });
      await heads.settle({ runId: "r", mark: 1, settled: 1 });
      await heads.mark({ runId: "r", mark: 3, dueAt: 5 });
      await heads.settle({ runId: "r", mark: 2, settled: 2 });
      expect(await heads.get("r")).toEqual({ runId: "r", mark: 3, settled: 1, dueAt: 5 });
      await heads.settle({ runId: "r", mark: 3, settled: 3 });
      expect(await heads.get("r")).toEqual({ runId: "r", mark: 3, settled: 3 });
    });

    test("a mark keeps how far each kind of delivery is behind, and only a settle changes it", async () => {
      await heads.mark({ runId: "r", mark: 4 });
      await heads.settle({ runId: "r", mark: 4, settled: 4, behind: { events: 0, inbox: 3 } });
      await heads.mark({ runId: "r", mark: 5 });
      expect(await heads.get("r")).toEqual({ runId: "r", mark: 5, settled: 4, behind: { events: 0, inbox: 3 } });
      await heads.settle({ runId: "r", mark: 5, settled: 5 });
      expect(await heads.get("r")).toEqual({ runId: "r", mark: 5, settled: 5 });
    });

    test("a settle can be made to leave a head that is behind", async () => {
      const head = { runId: "r", mark: 1, settled: 1 };
      await heads.mark(head);
      expect(await heads.settle({ ...head, behind: { events: 0 } }, true)).toBe(true);
      expect([await heads.settle(head, true), await heads.settle(head)]).toEqual([false, true]);
    });

    test("a count of sweeps lasts until the next settle", async () => {
      await heads.mark({ runId: "r", mark: 1 });
      await heads.settle({ runId: "r", mark: 1, settled: 1, sweeps: 3 });
      expect((await heads.get("r")).sweeps).toBe(3);
      await heads.settle({ runId: "r", mark: 1, settled: 1 });
      expect((await heads.get("r")).sweeps).toBeUndefined();
    });

    test("the highest mark survives a race with lower marks and settles", async () => {
      await Promise.all(
        [3, 9, 1, 10, 7, 2, 8].flatMap((mark) => [
          heads.mark({ runId: "r", mark, dueAt: mark }),
          heads.settle({ runId: "r", mark: mark - 1, settled: mark - 1 }),
        ]),
      );
      expect(await heads.get("r")).toMatchObject({ mark: 10, dueAt: 10 });
    });

    test("due runs come longest overdue first, and may be settled along the way", async () => {
      for (const n of upTo(12).reverse()) await heads.mark({ runId: `r${n}`, mark: 1, dueAt: n * 10 });
      const swept: string[] = [];
      for await (const runId of heads.due(100)) {
        swept.push(runId);
        await heads.settle({ runId, mark: 1, settled: 1 });
      }
      expect(swept).toEqual(upTo(10).map((n) => `r${n}`));
      expect(await collect(heads.due(Number.POSITIVE_INFINITY))).toEqual(["r11", "r12"]);
    });

    test("a bad cursor is refused", async () => {
      const encoded = ["{}", `${"0".repeat(16)} ${"x".repeat(2000)}`].map((s) => Buffer.from(s).toString("base64url"));
      for (const cursor of ["", "nonsense", "%%%", ...encoded]) {
        const refusal = { code: "invalid_request" };
        await expect(heads.list({ limit: 1, cursor })).rejects.toMatchObject(refusal);
        await expect(heads.postings({ approver: "a", limit: 1, cursor })).rejects.toMatchObject(refusal);
      }
    });

    test("any text is an approver with an inbox of its own", async () => {
      const approvers = ["", "a", "A", "a#0", "running", "__proto__", "\ud800", "\ud801", "😀".repeat(320)];
      for (const approver of [...approvers, ...approvers]) await heads.post(posting({ approver }));
      await heads.unpost(posting({ approver: "never posted" }));
      await heads.unpost(posting({ approver: "A" }));
      for (const approver of approvers) {
        const items = approver === "A" ? [] : [posting({ approver })];
        expect((await heads.postings({ approver, limit: 5 })).items).toEqual(items);
      }
    });

    test("an inbox pages newest first, and loses a removed run", async () => {
      const { approver } = posting();
      const all = upTo(36).map((n) =>
        posting({
          runId: n > 30 ? `s${n}` : "r",
          interruptId: `i${100 + n}`,
          graph: n % 2 ? "g" : "h",
          createdAt: n >> 2,
        }),
      );
      for (const one of all) await heads.post(one);
      const inbox = (graph?: string) => walk(6, (cursor) => heads.postings({ approver, graph, cursor, limit: 6 }));
      expect(await inbox()).toEqual(all.toReversed());
      expect(await inbox("h")).toEqual(all.filter(({ graph }) => graph === "h").reverse());
      await heads.mark({ runId: "r", mark: 1, dueAt: 1, listing: listing() });
      await logs.append(journal, slot(1));
      await heads.remove("r");
      expect(await inbox()).toEqual(all.slice(30).reverse());
      expect(await heads.get("r")).toBeUndefined();
      expect(await collect(heads.due(5))).toEqual([]);
      expect(await seqs()).toEqual([1]);
    });
  });

  listsContract(() => ({ logs, heads }));
  boxesContract(() => ({ boxes, heads, logs, records }));

  test("records are put, replaced and deleted", async () => {
    expect(await records.get("__proto__")).toBeUndefined();
    for (const value of ["語".repeat(21_000), ""]) {
      await records.put("__proto__", value);
      expect(await records.get("__proto__")).toBe(value);
    }
    for (const _ of upTo(2)) await records.delete("__proto__");
    expect(await records.get("__proto__")).toBeUndefined();
  });

  describe("attempts", () => {
    const [claim, final] = [false, true].map((isFinal) => (body) => ({ body, isFinal }));

    test("only one final write wins, its repeat is told so, and nothing replaces it", async () => {
      expect(await attempts.put("r", "k", claim("first"), true)).toBe(true);
      expect(await attempts.put("r", "k", claim("renewed"), false)).toBe(true);
      const rivals = upTo(10).map((n) => final(`rival${n}`));
      const won = await Promise.all(rivals.map((rival) => attempts.put("r", "k", rival, true)));
      const stored = await attempts.get("r", "k");
      expect(rivals.filter((_, index) => won[index])).toEqual([stored]);
      expect(await attempts.put("r", "k", stored, false)).toBe(true);
      expect(await attempts.put("r", "k", claim(stored.body), true)).toBe(false);
    });

    test("erasing takes one run's items, and only a write that creates brings one back", async () => {
      for (const runId of ["r", "r2"]) await attempts.put(runId, "k", claim("first"), true);
      await attempts.erase("r");
      expect(await attempts.put("r", "k", claim("renewed"), false)).toBe(false);
      expect(await attempts.put("r", "k", final("result"), false)).toBe(false);
      expect([await attempts.get("r", "k"), await attempts.get("r2", "k")]).toEqual([undefined, claim("first")]);
    });
  });

  describe("blobs", () => {
    test("a reader sees all of a 3 MB blob or none of it, while two writers race", async () => {
      const body = `"${"語😀".repeat(450_000)}"`;
      let writing = true;
      const written = Promise.all([blobs.put("a/big", body), blobs.put("a/big", body)]).finally(() => {
        writing = false;
      });
      while (writing) expect([undefined, body].includes(await blobs.get("a/big"))).toBe(true);
      await written;
      expect((await blobs.get("a/big")) === body).toBe(true);
    });

    test("erasing a folder takes all that is under it, and nothing beside it", async () => {
      const keys = ["a/b", "a/b/c", "a/bc", "ab/c"];
      const read = () => Promise.all(keys.map((key) => blobs.get(key)));
      for (const key of keys) await blobs.put(key, key === "a/bc" ? "" : key);
      await blobs.erase("never");
      expect(await read()).toEqual(["a/b", "a/b/c", "", "ab/c"]);
      await blobs.erase("a/b");
      expect(await read()).toEqual(["a/b", undefined, "", "ab/c"]);
      await blobs.erase("a");
      expect(await read()).toEqual([undefined, undefined, undefined, "ab/c"]);
    });

    test("a malformed path is refused", async () => {
      for (const path of ["", "a/", "a/../b", "A/b"]) {
        for (const call of [() => blobs.put(path, "1"), () => blobs.get(path), () => blobs.erase(path)]) {
          await expect(call()).rejects.toThrow("no blob path");
        }
      }
    });
  });
}
