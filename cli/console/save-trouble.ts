/** What the local host tells its console about the latest save. A deployment has no such route. */
import type { Issue } from "../../shared/base/errors.ts";

export const SAVE_PATH = "/console/save";

export interface SaveTrouble {
  /** Why the latest save did not load. */
  readonly failure?: { readonly message: string; readonly issues?: readonly Issue[] };
  /** The runs that do not fit the app which is being served. */
  readonly misfits: readonly { readonly id: string; readonly graph: string; readonly reason: string }[];
  /** There were too many waiting runs to check them all. */
  readonly isPartial?: boolean;
  /** The command that lists each misfit. */
  readonly command: string;
}
