import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { jsonOption, parseJson } from "../../cli/read-json.ts";

const folder = mkdtempSync(join(tmpdir(), "milepost-json-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(content: string | Buffer, name = "input.json") {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

test("a file reads the same with a byte-order mark, CRLF or any name", async () => {
  const text = '\ufeff{\r\n  "name": "Zoë"\r\n}\r\n';
  expect(await jsonOption("--input", saved(text, "INPUT.JSON"))).toEqual({ name: "Zoë" });
  expect(await jsonOption("--input", `@${saved(text, "input.txt")}`)).toEqual({ name: "Zoë" });
});

test("whatever JSON.stringify writes is read back", () => {
  const isSame = (text: string) => void expect(parseJson(text, "x")).toEqual(JSON.parse(text));
  fc.assert(fc.property(fc.json({ stringUnit: "binary", maxDepth: 5 }), isSame), { seed: 1, numRuns: 300 });
});

test.each([
  ['{\r\n"a": 1,\r\n}', /line 3, column 1.*comma/],
  ['{\n// note\n"a": 1}', /line 2.*no comments/],
  ["{“a”: 1}", /straight double quotes/],
  ['{"a": 1,\n"a": 2}', /line 2.*"a" appears twice/],
  ['{"id": 12345678901234567891}', /would be rounded/],
  ["1e999", /would be rounded/],
  ["```json\n{}\n```", /Markdown fence/],
  ["{}\n{}", /line 2.*one value/],
  ["[".repeat(100_000), /limit of 100/],
  [" \n", /is empty/],
  [Buffer.from("\ufeff{}", "utf16le"), /Save it as UTF-8/],
  [Buffer.from('"Zoë"', "latin1"), /Save it as UTF-8/],
  [Buffer.alloc(17 * 1024 * 1024, " "), /too large/],
])("unreadable file %# is refused with its cause", async (content, message) => {
  await expect(jsonOption("--input", saved(content))).rejects.toThrow(message);
});

test("a missing file or a folder is named", async () => {
  await expect(jsonOption("--input", join(folder, "none.json"))).rejects.toThrow(/none.json.*no such file/);
  await expect(jsonOption("--input", `@${folder}`)).rejects.toThrow(/is a folder/);
});
