export const ORIGIN_RULE =
  "Give http:// or https://, a host with no *, and any port, with no path, such as https://app.example.com.";

/** An origin as a browser sends it, which is how it is compared. It is undefined if the text names no single origin. */
export function originIn(text: unknown): string | undefined {
  if (typeof text !== "string" || !URL.canParse(text)) return undefined;
  const { origin, href } = new URL(text);
  return /^https?:\/\/[\w.:[\]-]+$/.test(origin) && href === `${origin}/` ? origin : undefined;
}
