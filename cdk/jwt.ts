/** The `jwt` prop: what the API function is told, and which checks are left to the gateway. */
import { Token } from "aws-cdk-lib";
import type { Settings } from "../functions/lambda/environment.ts";
import { RIGHTS, type Right } from "../shared/api/routes.ts";
import { quote } from "../shared/base/errors.ts";
import type { JwtProps, MilepostProps } from "./props.ts";

/** Any user may get these by signing in. */
const SIGN_IN_SCOPES = [
  "openid",
  "profile",
  "email",
  "address",
  "phone",
  "offline_access",
  "aws.cognito.signin.user.admin",
];

const scopeOf = (jwt: JwtProps, right: Right): string => jwt.scopes?.[right] ?? `milepost/${right}`;

export function authOf(jwt: JwtProps | undefined): Settings["AUTH"] {
  if (!jwt) return { kind: "iam" };
  const { identityClaim = "sub", endUsers, cognitoGroups } = jwt;
  const scopes = Object.fromEntries(RIGHTS.map((right) => [right, scopeOf(jwt, right)])) as Record<Right, string>;
  return { kind: "jwt", identityClaim, scopes, ...(endUsers && { endUsers }), ...(cognitoGroups && { cognitoGroups }) };
}

/** The scopes that the gateway asks for. It asks for none where a token without any may be let in by the function. */
export const routeScopes = (jwt: JwtProps, right: Right): string[] =>
  jwt.endUsers || jwt.cognitoGroups ? [] : [scopeOf(jwt, right)];

/** A stack's file is often run with no type check. */
function* issuerProblems({ issuer, audience }: JwtProps): Generator<string> {
  if (typeof issuer !== "string" || !(Token.isUnresolved(issuer) || issuer.startsWith("https://")))
    yield 'jwt.issuer is not an HTTPS URL. Give the tokens\' iss, such as "https://id.example.com".';
  if (!Array.isArray(audience) || audience.length === 0)
    yield 'jwt.audience is not a list. Give one or more values of the tokens\' aud, such as ["my-app"].';
}

function* endUserProblems(jwt: JwtProps): Generator<string> {
  const { endUsers = false } = jwt;
  // CDK's context gives text, and "false" would count as true.
  if (typeof endUsers !== "boolean") return yield "jwt.endUsers is not a boolean. Give true or false.";
  for (const right of endUsers ? RIGHTS : []) {
    if (!SIGN_IN_SCOPES.includes(scopeOf(jwt, right))) continue;
    yield `jwt.scopes.${right} is ${quote(scopeOf(jwt, right))}, which end users get by signing in, so they would have that right over every run. Name a scope that only staff and backends get.`;
  }
}

function* groupProblems({ cognitoGroups = {} }: JwtProps): Generator<string> {
  for (const [group, rights] of Object.entries(cognitoGroups)) {
    const prop = `jwt.cognitoGroups[${quote(group)}]`;
    if (!/^\S+$/.test(group)) yield `${prop} names no group. A Cognito group's name is not empty and has no spaces.`;
    if (Array.isArray(rights) && rights.length > 0 && rights.every((right) => RIGHTS.includes(right))) continue;
    yield `${prop} is not a list of rights. List one or more of ${RIGHTS.join(", ")}.`;
  }
}

export const jwtProblems = ({ jwt }: MilepostProps): string[] =>
  jwt ? [...issuerProblems(jwt), ...endUserProblems(jwt), ...groupProblems(jwt)] : [];
