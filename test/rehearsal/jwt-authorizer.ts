/** API Gateway's JWT authorizer, but for the signature and the times: a token here is only its claims. */
import type { Loose } from "../cdk/template.ts";

export const tokenWith = (claims: object) => Buffer.from(JSON.stringify(claims)).toString("base64url");

/** Every claim reaches the function as text, and a list as "[a b]". */
const flattened = (value: unknown) => (Array.isArray(value) ? `[${value.join(" ")}]` : String(value));

/** The event's `authorizer`, or the status of a refusal. */
export function jwtVerdict({ JwtConfiguration }: Loose, { AuthorizationScopes: needed = [] }: Loose, header = "") {
  const claims = JSON.parse(Buffer.from(header.replace(/^Bearer /, ""), "base64url").toString() || "{}");
  const audiences = [claims.aud ?? claims.client_id].flat();
  const isForUs = audiences.some((audience) => JwtConfiguration.Audience.includes(audience));
  if (claims.iss !== JwtConfiguration.Issuer || !isForUs) return 401;
  const held = claims.scope?.split(" ") ?? claims.scp ?? [];
  if (needed.length > 0 && !needed.some((scope) => held.includes(scope))) return 403;
  const texts = Object.fromEntries(Object.entries(claims).map(([name, value]) => [name, flattened(value)]));
  return { jwt: { claims: texts, scopes: needed.length > 0 ? held : null } };
}
