import { Command } from "commander";
import { COMMANDS, type Entry } from "./commands/index.ts";
import { manifest } from "./manifest.ts";
import { addServerOptions, carriedBy, jsonFlag } from "./options.ts";
import { escapeControls } from "./terminal/text.ts";

const FOOTER = `
Get started:
  milepost init orders && cd orders && npm install && npm run dev

Exit codes:
  0  done; a run completed, or is waiting
  1  a run failed, was cancelled or is blocked; validate or check found a problem
  2  a mistake in the arguments, a file or the app
  3  refused: unknown, in the wrong state, or not allowed
  4  the server cannot be reached, or has a fault`;

function add(
  program: Command,
  { usage, about, options = [], examples, server = true, json = true, load }: Entry,
): void {
  const command = program.command(usage).description(about);
  for (const each of json ? [...options, jsonFlag()] : options) command.addOption(each);
  if (server) addServerOptions(command);
  command.showHelpAfterError(`For examples: milepost ${command.name()} --help`);
  command.addHelpText("after", ["\nExamples:", ...examples].join("\n  milepost "));
  command.action(async () => {
    const args = [...command.processedArgs, { ...command.opts(), carried: carriedBy(command) }];
    await (await load())(...(args as never[]));
  });
}

export function createProgram(): Command {
  const program = new Command("milepost")
    .description("Durable state graphs on AWS with no servers.")
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.split("\n").map(escapeControls).join("\n")) })
    .addHelpText("after", FOOTER);
  for (const [heading, entries] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const entry of entries) add(program, entry);
  }
  return program.helpCommand(true);
}
