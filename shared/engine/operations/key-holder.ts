import { isPassing, MilepostError, quote } from "../../base/errors.ts";
import { signalIdOf } from "../../run/model/kept-signals.ts";
import type { Run } from "../../run/model/run.ts";
import { exists } from "../../run/model/status.ts";
import type { Context } from "../journal/context.ts";
import { claimName, holdsKey, readClaim } from "../journal/keys.ts";

/**
 * The graph's key field, and the run to which a signal for one value of it should go. That is the holder, unless it or
 * the holder before it has had this very signal, which may be what ended that run.
 */
export async function addresseeOfKey(
  context: Context,
  graphId: string,
  key: string,
  signal: { readonly name: string; readonly id: string; readonly path?: string },
): Promise<{ field: string; runId?: string }> {
  const { graph } = await context.catalog.named(graphId);
  const field = graph.spec.key;
  if (field === undefined) {
    const message = `Graph ${quote(graphId)} has no key. Declare one, or name the run by its runId.`;
    throw new MilepostError("invalid_request", message);
  }
  const name = claimName({ graph: graphId }, key);
  const claim = await readClaim(context, name);
  const hasHadIt = (run: Run): boolean =>
    exists(run) && run.ledgers.signalIds.has(signalIdOf(signal.name, signal.id, signal.path));
  const chosen = async (runId: string | undefined, fits: (run: Run) => boolean): Promise<string | undefined> =>
    runId !== undefined && (await context.cache.fresh(runId, ({ run }) => fits(run))) ? runId : undefined;
  const [earlier, latest] = await Promise.all([
    // A run that has ended and cannot be read must not stop the signals of the next.
    chosen(claim?.previous, hasHadIt).catch((error) => (isPassing(error) ? Promise.reject(error) : undefined)),
    chosen(claim?.runId, (run) => holdsKey(run, name) || hasHadIt(run)),
  ]);
  return { field, runId: earlier ?? latest };
}
