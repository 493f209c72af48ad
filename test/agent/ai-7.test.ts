import "./turns.ts";
import "./approvals.ts";
import "./endings.ts";
import "./operations.ts";
