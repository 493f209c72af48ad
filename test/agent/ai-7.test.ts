import "./turns.ts";
import "./approvals.ts";
