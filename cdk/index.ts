export type { AlarmName } from "./alarms.ts";
export { Milepost } from "./milepost.ts";
export type {
  BundlingProps,
  CorsProps,
  EngineConcurrency,
  JwtProps,
  MilepostProps,
  NodeFunctionProps,
  TriggerSource,
} from "./props.ts";
