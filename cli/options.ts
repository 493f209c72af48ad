import { type Command, InvalidArgumentError, Option } from "commander";
import { ORIGIN_RULE, originIn } from "../shared/base/origin.ts";
import { SINCE_RULE, sinceIn } from "./since.ts";

export const DEV_PORT = 4780;
export const LOCAL_URL: string = `http://127.0.0.1:${DEV_PORT}`;

export const wholeNumber =
  (least: number, most: number = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number, ${range}.`);
  };

export function addOrigin(text: string, earlier: readonly string[] = []): string[] {
  const origin = originIn(text);
  if (origin) return [...earlier, origin];
  throw new InvalidArgumentError(ORIGIN_RULE);
}

export function pastTime(text: string): string {
  const time = sinceIn(text, Date.now());
  if (time) return time;
  throw new InvalidArgumentError(SINCE_RULE);
}

export const portOption = (port: number): Option =>
  new Option("--port <port>", "the port on 127.0.0.1; 0 picks a free one")
    .argParser(wholeNumber(0, 65_535))
    .default(port);

export const jsonFlag = (): Option => new Option("--json", "print JSON");
export const detachFlag = (): Option => new Option("-d, --detach", "return at once, without waiting for the run");
export const patchOption = (): Option => new Option("--patch <json>", "fields to change: JSON, @FILE, or - for stdin");

export const valueOption = (what: string): Option =>
  new Option("--value <json>", `${what}: JSON, @FILE, or - for stdin`);
export const textOption = (what: string): Option =>
  new Option("--text <text>", `${what} as plain text, with no JSON quotes`).conflicts("value");

export function addServerOptions(command: Command): void {
  command
    .optionsGroup("Server:")
    .addOption(new Option("--url <url>", "the local host or a deployment").env("MILEPOST_URL").default(LOCAL_URL))
    .option("--region <region>", "the AWS region to sign for, if the URL does not show it")
    .addOption(new Option("--token <token>", "a bearer token, in place of AWS credentials").env("MILEPOST_TOKEN"))
    .option("--as <name>", "who you are, on the local host");
}

/** The options that a suggested command needs to reach the same server. */
export const carriedBy = (command: Command): string[] =>
  ["url", "region"].flatMap((name) =>
    command.getOptionValueSource(name) === "cli" ? [`--${name}`, command.getOptionValue(name)] : [],
  );
