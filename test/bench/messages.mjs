import { createHash } from "node:crypto";

/** 1,000 characters each that do not compress, made beforehand. */
export const MESSAGES = Array.from({ length: 2000 }, (_, index) => ({
  role: "assistant",
  content: createHash("shake256", { outputLength: 750 }).update(String(index)).digest("base64"),
}));
