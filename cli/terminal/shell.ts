import { bold, type Text } from "./text.ts";

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** A command to copy, aimed at the same server as the one that is running. It never holds the token. */
export function commandLine({ carried }: { carried: readonly string[] }, ...words: string[]): Text {
  const program = process.env.npm_command ? "npx milepost" : "milepost";
  return bold([program, ...[...words, ...carried].map(shellWord)].join(" "));
}
