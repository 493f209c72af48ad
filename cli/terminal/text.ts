/** Text for a terminal. Every string is escaped as it is rendered, so only a style can emit a control sequence. */
import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta";

/** One line, or a part of one. */
export type Text = string | { readonly style: Style; readonly text: string } | readonly Text[];

export const styled = (style: Style, text: string): Text => ({ style, text });
export const bold = (text: string): Text => styled("bold", text);
export const dim = (text: string): Text => styled("dim", text);

const CONTROLS = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Writes controls as JSON does, so that escaping JSON text keeps its value. */
export const escapeControls = (text: string): string =>
  text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function render(text: Text, colours = false): string {
  if (typeof text === "string") return escapeControls(text);
  if (!("style" in text)) return text.map((part) => render(part, colours)).join("");
  return colours ? styleText(text.style, render(text.text), { validateStream: false }) : render(text.text);
}

export const indent = (lines: readonly Text[]): Text[] => lines.map((line) => ["  ", line]);

export const jsonLines = (value: unknown): string[] => JSON.stringify(value, null, 2).split("\n");

/** Cuts at a code point, and reads no more of a long text than it keeps. */
export function shorten(text: string, most: number): string {
  const start = [...text.slice(0, 2 * most + 1)];
  return start.length > most ? `${start.slice(0, most - 1).join("")}…` : text;
}

export const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, " ");

export const brief = (value: unknown): string => shorten(JSON.stringify(value) ?? "", 100);
