import { appOf } from "./graphs.mjs";

export default appOf(true);
