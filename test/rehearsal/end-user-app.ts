import { appAt } from "../api/end-user-app.ts";

/** One bundle holds both versions, so that a deploy is a change of the environment. */
export default appAt(process.env.IS_REDEPLOYED ? 2 : 1);
