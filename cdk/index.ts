export type { AlarmName } from "./alarms.ts";
export { Milepost } from "./milepost.ts";
export type { BundlingProps, JwtProps, MilepostProps, NodeFunctionProps, TriggerSource } from "./props.ts";
