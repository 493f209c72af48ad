import stringWidth from "string-width";
import { bold, render, type Text } from "./text.ts";

/** Aligns columns by the room that they take on screen. */
export function table(cells: readonly (readonly Text[])[]): Text[] {
  const rows = cells.map((row) => row.slice(0, row.findLastIndex((cell) => cell !== "") + 1));
  const sizes = rows.map((row) => row.slice(0, -1).map((cell) => stringWidth(render(cell))));
  const widths: number[] = [];
  for (const row of sizes)
    for (const [column, size] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, size);
  return rows.map((row, index) =>
    row.map((cell, column) => {
      const size = sizes[index]?.[column];
      return size === undefined ? cell : [cell, " ".repeat((widths[column] ?? 0) - size + 2)];
    }),
  );
}

export const headed = (titles: string[], rows: Text[][]): Text[] => table([titles.map(bold), ...rows]);
