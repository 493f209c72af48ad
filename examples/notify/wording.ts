import type { Notice } from "milepost";

export interface Wording {
  /** One line. */
  readonly title: string;
  readonly details: readonly (readonly [name: string, value: string])[];
}

/** The page shows everything, so a message may be cut short. Cutting by code point keeps an emoji whole. */
export function shorten(text: string, most: number): string {
  const characters = [...text.slice(0, 2 * most + 1)];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

// A value with line breaks could pass for further details, or for the link.
const line = (text: string, most: number): string => shorten(text, most).replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");

/** A notice as plain text. Whoever sends it must escape it. */
export function wordingOf({ interrupt, reminder }: Notice): Wording {
  const { question, details } = interrupt.reason;
  return {
    title: `${reminder > 0 ? "Reminder: " : ""}${line(question, 150)}`,
    details: Object.entries(details).map(([name, value]) => [
      line(name, 50),
      line(typeof value === "string" ? value : JSON.stringify(value), 400),
    ]),
  };
}
