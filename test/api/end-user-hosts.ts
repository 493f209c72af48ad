/** Both front doors with end users let in, and a way to call either as anyone. */
import { RIGHTS } from "../../shared/api/routes.ts";
import type { MatrixCaller } from "./end-user-matrix.ts";
import { GUARDS, type Guard, startHost } from "./hosts.ts";

export const HEADER = "x-milepost-end-user";

/** The caller's name is their token's claims. The gateway checks no scopes where end users may call. */
const guard: Guard = {
  auth: { ...GUARDS.JWT.auth, endUsers: true },
  admit: (claims) => ({ jwt: { claims: JSON.parse(claims) } }),
};

export const startOpenHost = (door, options) => startHost(door, { ...options, guard });

/** The local host has no tokens, so there an end user comes through the header. */
export function headersOf(door, { sub, rights, endUser, ...claims }: MatrixCaller): Record<string, string> {
  const narrowed = door === "local" && rights.length === 0 ? sub : endUser;
  const scope = rights.map((right) => `milepost/${right}`).join(" ");
  return {
    "x-user": door === "local" ? sub : JSON.stringify({ sub, scope, ...claims }),
    ...(narrowed !== undefined && { [HEADER]: encodeURIComponent(narrowed) }),
  };
}

export const user = (sub, claims = {}) => ({ sub, rights: [], ...claims });
export const backend = (endUser?, sub = "job") => ({ sub, rights: RIGHTS, endUser });
