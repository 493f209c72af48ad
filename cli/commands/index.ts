/** Every command's words and help. Its code is loaded only when it runs. */
import { Option } from "commander";
import { STATUSES } from "../../shared/run/model/public-types.ts";
import {
  addOrigin,
  DEV_PORT,
  detachFlag,
  pastTime,
  patchOption,
  portOption,
  textOption,
  valueOption,
  wholeNumber,
} from "../options.ts";

type Action = (...args: never[]) => Promise<void>;

export interface Entry {
  readonly usage: string;
  readonly about: string;
  readonly options?: readonly Option[];
  readonly examples: readonly string[];
  /** @default true */
  readonly server?: boolean;
  /** @default true */
  readonly json?: boolean;
  readonly load: () => Promise<Action>;
}

const option = (flags: string, about: string): Option => new Option(flags, about);
const interruptOption = (): Option => option("--interrupt <id>", "which question; needed when the run has several");
const graphOption = (): Option => option("--graph <id>", "only this graph");
const limitOption = (): Option => option("--limit <count>", "how many to list").argParser(wholeNumber(1)).default(50);
const limitsOption = (): Option => option("--limits <json>", 'lower bounds, such as {"maxSteps":20}');
const allOption = (): Option => option("--all", "list every one").conflicts("limit");

const serve = () => import("./serve.ts");
const source = () => import("./source.ts");
const drive = () => import("./drive.ts");
const read = () => import("./read.ts");
const answer = () => import("./answer.ts");

export const COMMANDS: Readonly<Record<string, readonly Entry[]>> = {
  "Build:": [
    {
      usage: "init <dir>",
      about: "make a project with an app, a test and a stack",
      examples: ["init orders"],
      server: false,
      json: false,
      load: async () => (await import("../init/index.ts")).init,
    },
    {
      usage: "dev <app>",
      about: "serve an app and the console on this machine",
      options: [
        portOption(DEV_PORT).env("PORT"),
        option("--data <dir>", "where runs are kept").default(".milepost"),
        option("--dynamodb <url>", "a DynamoDB endpoint to use in place of the embedded one"),
        option("--origin <url>", "let this origin's web pages call the API; repeat it for more").argParser(addOrigin),
      ],
      examples: ["dev app.ts", "dev app.ts --port 0 --data scratch", "dev app.ts --origin http://localhost:5173"],
      server: false,
      json: false,
      load: async () => (await serve()).dev,
    },
    {
      usage: "validate <file>",
      about: "list the problems of an app or a JSON spec",
      options: [option("--app <app>", "check the spec as this app would if it were submitted")],
      examples: ["validate app.ts", "validate spec.json --app app.ts"],
      server: false,
      load: async () => (await source()).validate,
    },
    {
      usage: "graph <source>",
      about: "draw an app, a JSON spec or a served graph in Mermaid",
      options: [option("--graph <id>", "which graph; needed when the app has several")],
      examples: ["graph app.ts > refund.mmd", "graph refund"],
      load: async () => (await source()).graph,
    },
    {
      usage: "check <app>",
      about: "tell what deploying an app would do to unfinished runs",
      examples: ['check app.ts --url "$API_URL" && cdk deploy'],
      load: async () => (await import("../check/index.ts")).check,
    },
    {
      usage: "emit <file>",
      about: "send an AWS event to the local host's triggers",
      options: [option("--trigger <name>", "which trigger; needed when several take this kind of event")],
      examples: ["emit event.json", "emit upload.json --trigger slips"],
      load: async () => (await import("./emit.ts")).emit,
    },
  ],
  "Run:": [
    {
      usage: "run <graph>",
      about: "start a run and watch it until it ends or waits",
      options: [
        option("-i, --input <json>", "the first state: JSON, @FILE, or - for stdin"),
        option("--id <id>", "the run's id; with the same input again, nothing new starts"),
        limitsOption(),
        detachFlag(),
      ],
      examples: [`run refund --input '{"order":"A-1"}'`, "run refund --input order.json --id refund-A-1 --json"],
      load: async () => (await drive()).run,
    },
    {
      usage: "resume <run>",
      about: "answer a paused run",
      options: [valueOption("the answer"), textOption("the answer"), interruptOption(), patchOption(), detachFlag()],
      examples: ["resume refund-A-1 --value true", "resume refund-A-1 --text yes --as finance@example.com"],
      load: async () => (await answer()).resume,
    },
    {
      usage: "link <run>",
      about: "make a link with which a person answers in the browser",
      options: [option("--approver <name>", "whom the link is for"), interruptOption()],
      examples: ["link refund-A-1 --approver finance@example.com"],
      load: async () => (await answer()).link,
    },
    {
      usage: "signal <run> <name>",
      about: "send a signal to a run",
      options: [
        valueOption("its value"),
        textOption("its value"),
        option("--id <id>", "makes a repeat count once"),
        option("--path <path>", "which branch; needed for a node inside a map"),
      ],
      examples: [`signal refund-A-1 parcel --value '{"kg":2}'`, "signal batch-7 done --path 'each[3]'"],
      load: async () => (await answer()).signal,
    },
    {
      usage: "cancel <run>",
      about: "stop a run",
      options: [option("--force", "skip its undo path, or stop that too"), detachFlag()],
      examples: ["cancel refund-A-1"],
      load: async () => (await drive()).cancel,
    },
    {
      usage: "redrive <run>",
      about: "go on with a failed run, or an undo, from where it stopped",
      options: [patchOption(), limitsOption(), detachFlag()],
      examples: [`redrive refund-A-1 --patch '{"amount":90}'`],
      load: async () => (await drive()).redrive,
    },
    {
      usage: "fork <run>",
      about: "start a new run from a step of another",
      options: [
        option("--step <n>", "go on after this step; 0 is the start").argParser(wholeNumber(0)).makeOptionMandatory(),
        patchOption(),
        limitsOption(),
        option("--id <id>", "the new run's id"),
        detachFlag(),
      ],
      examples: [`fork refund-A-1 --step 2 --patch '{"amount":90}'`],
      load: async () => (await drive()).fork,
    },
    {
      usage: "delete <run>",
      about: "erase a finished run and its history for good",
      examples: ["delete refund-A-1"],
      load: async () => (await drive()).erase,
    },
  ],
  "Look:": [
    {
      usage: "runs",
      about: "list or find runs, newest first",
      options: [
        option("--find <text>", "only runs with this id, key or lookup value"),
        graphOption(),
        option("--status <status>", "only this status, by when each run got it").choices(STATUSES),
        option("--since <time>", "with --status: a duration such as 2h, or an ISO 8601 time").argParser(pastTime),
        option("--owner <name>", "only this end user's runs"),
        limitOption(),
        allOption(),
      ],
      examples: ["runs --find A-1001", "runs --status failed --since 2h", "runs --graph refund --all --json"],
      load: async () => (await read()).runs,
    },
    {
      usage: "show <run>",
      about: "show a run's status, state and open questions",
      options: [option("--step <n>", "show the state after this step").argParser(wholeNumber(0))],
      examples: ["show refund-A-1", "show refund-A-1 --step 2"],
      load: async () => (await read()).show,
    },
    {
      usage: "events <run>",
      about: "print a run's history",
      options: [
        option("-f, --follow", "go on printing events and streamed output until the run ends"),
        option("--after <sequence>", "skip events up to this one").argParser(wholeNumber(0)),
      ],
      examples: ["events refund-A-1 --follow"],
      load: async () => (await read()).events,
    },
    {
      usage: "inbox",
      about: "list the questions that wait for a person",
      options: [option("--approver <name>", "only those for this person"), graphOption(), limitOption(), allOption()],
      examples: ["inbox --approver finance@example.com"],
      load: async () => (await read()).inbox,
    },
    {
      usage: "console",
      about: "serve the console for a deployment, signing for the browser",
      options: [portOption(DEV_PORT + 1)],
      examples: ['console --url "$API_URL"'],
      json: false,
      load: async () => (await serve()).openConsole,
    },
  ],
};
