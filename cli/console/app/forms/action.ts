/** What the dialog of each action on a run is given. */
import type { Shape } from "../../../../shared/graph/model/graph.ts";
import type { RunView } from "../../../../shared/run/model/public-types.ts";

export interface ActionProps {
  readonly run: RunView;
  readonly shape: Shape;
  /** The selected step. */
  readonly step: number;
  readonly isUndoing: boolean;
  onDone(): void;
}
