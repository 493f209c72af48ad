import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { shellWord } from "../../cli/terminal/shell.ts";
import { table } from "../../cli/terminal/table.ts";
import { bold, jsonLines, render, shorten } from "../../cli/terminal/text.ts";
import { RAW_CONTROL } from "./spawn.ts";

test("columns line up with wide, combined, escaped and styled text", () => {
  const rows = ["日本語", "e\u0301", "👩‍🔧", "\u0007", bold("ab")].map((cell) => [cell, "|"]);
  expect(table(rows).map((line) => render(line))).toEqual([
    "日本語  |",
    "e\u0301       |",
    "👩‍🔧      |",
    "\\u0007  |",
    "ab      |",
  ]);
});

test("JSON keeps its value with every control escaped", () => {
  const controls = `${String.fromCharCode(...Array(0xa0).keys())}\u061c\u200f\u202e\u2066\\\u009b`;
  const printed = jsonLines({ [controls]: controls }).map((line) => render(line));
  expect(printed.join("")).not.toMatch(RAW_CONTROL);
  expect(JSON.parse(printed.join("\n"))).toEqual({ [controls]: controls });
});

test("only a style emits an escape sequence", () => {
  expect(render(bold("\u001b[31m"), true)).toBe("\u001b[1m\\u001b[31m\u001b[22m");
});

test("text is cut between characters", () => {
  expect([shorten("😀😀😀", 3), shorten("😀😀😀😀", 3)]).toEqual(["😀😀😀", "😀😀…"]);
});

test("a suggested word reaches a command unchanged", () => {
  const word = `it's $(echo x) "a" \\ * ~`;
  expect(execFileSync("sh", ["-c", `printf %s ${shellWord(word)}`], { encoding: "utf8" })).toBe(word);
});
