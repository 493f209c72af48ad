/**
 * Who calls, as API Gateway's authorizer vouches. With end users or groups the gateway checks only that a token is valid,
 * and rights are checked here. Otherwise these checks repeat the gateway's, in case a route is wired wrongly.
 */
import { RIGHTS, type Right } from "../../shared/api/routes.ts";
import { MilepostError, quote } from "../../shared/base/errors.ts";
import { own } from "../../shared/base/json.ts";
import type { Caller } from "../../shared/run/model/public-types.ts";
import { END_USER_LENGTH } from "./end-user.ts";

interface JwtAuth {
  readonly kind: "jwt";
  readonly identityClaim: string;
  readonly scopes: Readonly<Record<Right, string>>;
  readonly endUsers?: boolean;
  readonly cognitoGroups?: Readonly<Record<string, readonly Right[]>>;
}

export type GatewayAuth = { readonly kind: "iam" } | JwtAuth;

type Claims = Readonly<Record<string, unknown>>;

export interface Authorizer {
  readonly iam?: { readonly userArn?: string | null };
  readonly jwt?: { readonly claims?: Claims; readonly scopes?: readonly string[] | null };
}

function unauthenticated(message = "This route needs a caller whom the API's authorizer has checked."): never {
  throw new MilepostError("unauthenticated", message);
}

const textOf = (value: unknown): string | undefined =>
  typeof value === "number" || (typeof value === "string" && value !== "") ? String(value) : undefined;

/** The gateway writes a claim that holds a list as "[a b]". No scope or Cognito group has a space in its name. */
function wordsIn(claim: unknown): string[] {
  if (Array.isArray(claim)) return claim.flatMap((each) => textOf(each) ?? []);
  return (
    textOf(claim)
      ?.replace(/^\[(.*)\]$/, "$1")
      .match(/\S+/g) ?? []
  );
}

/** The rights that a token shows. Under IAM there are none to see, since only the gateway knows them. */
export function rightsOf(auth: GatewayAuth, authorizer: Authorizer | undefined): Right[] {
  const { claims, scopes } = authorizer?.jwt ?? {};
  if (auth.kind !== "jwt" || !claims) return [];
  const held = [scopes, claims.scope, claims.scp].flatMap(wordsIn);
  const ofGroups = wordsIn(claims["cognito:groups"]).flatMap((group) => own(auth.cognitoGroups ?? {}, group) ?? []);
  return RIGHTS.filter((right) => held.includes(auth.scopes[right]) || ofGroups.includes(right));
}

const subjectOf = (claims: Claims): string =>
  textOf(claims.sub) ?? unauthenticated("The token names nobody. Send one that has a sub claim.");

/** They have no `id`, so no claim of theirs can pass for an approver's name. */
function endUserOf(claims: Claims): Caller {
  const endUser = subjectOf(claims);
  if (endUser.length <= END_USER_LENGTH) return { endUser, via: "api", claims };
  return unauthenticated(`The token's sub is over ${END_USER_LENGTH} characters. Have its issuer use a shorter one.`);
}

function nameOf({ identityClaim }: JwtAuth, claims: Claims): string {
  // Anyone can claim an address that the issuer has not verified.
  const isUnverified = String(own(claims, `${identityClaim}_verified`)) === "false";
  const name = isUnverified ? undefined : textOf(own(claims, identityClaim));
  // A machine's token has no email. The prefix keeps its subject from passing for an approver's name.
  return name ?? `sub:${subjectOf(claims)}`;
}

export function callerIn(auth: GatewayAuth, authorizer: Authorizer | undefined, right: Right): Caller {
  if (auth.kind === "iam") return { id: textOf(authorizer?.iam?.userArn) ?? unauthenticated(), via: "api" };
  const claims = authorizer?.jwt?.claims ?? unauthenticated();
  const rights = rightsOf(auth, authorizer);
  if (rights.includes(right)) return { id: nameOf(auth, claims), via: "api" };
  if (auth.endUsers && rights.length === 0) return endUserOf(claims);
  const orGroup = auth.cognitoGroups ? `, or a group with the ${right} right` : "";
  const needed = `the scope ${quote(auth.scopes[right])}${orGroup}`;
  throw new MilepostError("forbidden", `This route needs a token with ${needed}.`);
}
