// The scenes share one deployment and play in order. The last looks back on every call that the others made.
import "./scenes/upgrade.ts";
import "./scenes/runs.ts";
import "./scenes/wakes.ts";
import "./scenes/slow-nodes.ts";
import "./scenes/callbacks.ts";
import "./scenes/triggers.ts";
import "./scenes/children.ts";
import "./scenes/pools.ts";
import "./scenes/finding.ts";
import "./scenes/sweeper.ts";
import "./scenes/review.ts";
