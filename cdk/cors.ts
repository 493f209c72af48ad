/** The `cors` prop, for the two places that a page reads from: the API, and the bucket's copies of large replies. */
import { Duration, Token } from "aws-cdk-lib";
import type { CorsHttpMethod, CorsPreflightOptions } from "aws-cdk-lib/aws-apigatewayv2";
import { type CorsRule, HttpMethods } from "aws-cdk-lib/aws-s3";
import { CORS } from "../shared/api/cors.ts";
import { quote } from "../shared/base/errors.ts";
import { ORIGIN_RULE, originIn } from "../shared/base/origin.ts";
import type { CorsProps, MilepostProps } from "./props.ts";

const ANY = "*";

function allowedBy(text: string): string | undefined {
  // A token's value, such as a distribution's domain, is not known until the deploy.
  if (typeof text === "string" && Token.isUnresolved(text)) return text.replace(/\/$/, "");
  return text === ANY ? ANY : originIn(text);
}

function originsOf({ origins }: CorsProps): string[] {
  return origins.includes(ANY) ? [ANY] : [...new Set(origins.flatMap((text) => allowedBy(text) ?? []))];
}

export function* corsProblems({ cors }: MilepostProps): Generator<string> {
  if (cors === undefined) return;
  if (!Array.isArray(cors?.origins) || cors.origins.length === 0) {
    return yield 'cors lists no origin. Give { origins: ["https://app.example.com"] }, or leave cors out.';
  }
  for (const text of cors.origins) {
    if (!allowedBy(text)) yield `cors.origins has ${quote(String(text))}, which is not an origin. ${ORIGIN_RULE}`;
  }
}

/** The gateway answers preflights itself, ahead of the authorizer, as long as no route matches OPTIONS. */
export const apiCors = (cors: CorsProps): CorsPreflightOptions => ({
  allowOrigins: originsOf(cors),
  allowMethods: CORS.methods as CorsHttpMethod[],
  allowHeaders: [...CORS.requestHeaders],
  exposeHeaders: [...CORS.replyHeaders],
  maxAge: Duration.seconds(CORS.maxAgeSeconds),
});

/**
 * The client fetches a copy by its address, under the page's origin. A page's own `fetch` follows the API's redirect,
 * and a browser then sends the origin "null", with the page's headers. Allowing that opens nothing, since only a signed
 * address can read an object.
 */
export const bucketCors = (cors: CorsProps): CorsRule => ({
  allowedOrigins: [...originsOf(cors), "null"],
  allowedMethods: [HttpMethods.GET],
  allowedHeaders: [...CORS.requestHeaders],
});
