/** The header with which a backend narrows itself to one end user, behind either front door. */
import { MilepostError } from "../../shared/base/errors.ts";
import { badRequest } from "../../shared/engine/operations/input.ts";
import type { Caller } from "../../shared/run/model/public-types.ts";
import type { Call } from "./call.ts";

const HEADER = "x-milepost-end-user";
/** OpenID Connect's limit for a `sub`, so that a backend can name whoever can sign in. */
export const END_USER_LENGTH = 255;

/** Other bytes are read in one way by the gateway and in another by Node, so they would name two people. */
function decoded(header: string): string | undefined {
  try {
    return /^[ -~]*$/.test(header) ? decodeURIComponent(header) : undefined;
  } catch {
    return undefined;
  }
}

function nameIn(header: string): string {
  const name = decoded(header);
  if (name === undefined) throw badRequest(`${HEADER} is not percent-encoded UTF-8. Use encodeURIComponent.`);
  // A backend that lost its user's name must not get every run.
  if (name === "") throw badRequest(`${HEADER} is empty. Name the end user, or leave the header out.`);
  if (name.length <= END_USER_LENGTH) return name;
  throw badRequest(`${HEADER} names someone in over ${END_USER_LENGTH} characters. Use a shorter id for them.`);
}

export function narrowed(caller: Caller, header: Call["header"]): Caller {
  const given = header(HEADER);
  if (given === undefined) return caller;
  if (caller.endUser === undefined) return { ...caller, endUser: nameIn(given) };
  throw new MilepostError("forbidden", `An end user's token already names them. Leave out ${HEADER}.`);
}
