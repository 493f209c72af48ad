/** Results go to stdout. Progress, hints and errors go to stderr. */
import { jsonLines, render, type Text } from "./text.ts";

function write(stream: NodeJS.WriteStream, lines: readonly Text[]): void {
  // hasColors knows NO_COLOR and TERM.
  const colours = stream.isTTY === true && stream.hasColors();
  stream.write(lines.map((line) => `${render(line, colours)}\n`).join(""));
}

export const print = (lines: readonly Text[]): void => write(process.stdout, lines);
export const note = (lines: readonly Text[]): void => write(process.stderr, lines);

/** Prints `value` as JSON if that was asked for, and otherwise the lines for people. */
export const report = ({ json }: { json?: boolean }, value: unknown, lines: () => readonly Text[]): void =>
  print(json ? jsonLines(value) : lines());

export interface Progress {
  show(status: string): void;
  clear(): void;
}

/** One line that changes in place. Where stderr is a log, it is a new line every few seconds, or nothing. */
export function progress({ logged }: { logged: boolean }): Progress {
  const { stderr } = process;
  const inPlace = stderr.isTTY && process.env.TERM !== "dumb";
  const erase = "\r\x1b[K";
  let shownAt = -Infinity;
  return {
    show(status) {
      if (!(inPlace || logged) || performance.now() - shownAt < (inPlace ? 100 : 3000)) return;
      shownAt = performance.now();
      stderr.write(inPlace ? erase + render(status) : `${render(status)}\n`);
    },
    clear() {
      shownAt = -Infinity;
      if (inPlace) stderr.write(erase);
    },
  };
}
