/** What a web page on another origin may send and read. The construct and the local host both allow exactly this. */
import { ROUTES } from "./routes.ts";

export const CORS = {
  methods: [...new Set(Object.keys(ROUTES).map((route) => route.split(" ")[0] as string))],
  /** A `*` would not cover `authorization`. */
  requestHeaders: [
    "authorization",
    "content-type",
    "last-event-id",
    "x-milepost-end-user",
    // Tracing libraries add these to a page's requests.
    "traceparent",
    "tracestate",
    "baggage",
    "x-amzn-trace-id",
    // An IAM signature.
    "x-amz-content-sha256",
    "x-amz-date",
    "x-amz-security-token",
    "x-amz-user-agent",
  ],
  /** Besides those that a page may always read, such as `content-type`. */
  replyHeaders: ["location", "retry-after", "www-authenticate"],
  /** How long a browser may keep the answer to a preflight. Chromium keeps none for longer. */
  maxAgeSeconds: 7200,
} as const;
