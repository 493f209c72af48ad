/** The test kit's options, checked against the app's graphs. */
import type { Graph } from "../graph/model/graph.ts";
import type { Handler } from "../graph/model/handler.ts";
import type { HandlersOf } from "../graph/model/infer.ts";
import type { NameOf, QuestionOf, SignalTo } from "../graph/model/messages.ts";
import type { TestOptions } from "./scheduler.ts";

type Scripted = Required<Pick<TestOptions, "answers" | "signals">>;
type CueFor<Option extends keyof Scripted> = Parameters<Extract<Scripted[Option][string], (cue: never) => unknown>>[0];

// biome-ignore lint/suspicious/noConfusingVoidType: a function may leave a run waiting by returning nothing
type Typed<Value, Cue> = Value | ((cue: Cue) => Value | undefined | void);

type Replies<Option extends keyof Scripted, Known> =
  string extends NameOf<Known>
    ? Scripted[Option]
    : {
        readonly [Each in Known as NameOf<Each> & string]?: Each extends { value: infer Value }
          ? unknown extends Value
            ? Scripted[Option][string]
            : Typed<Value, CueFor<Option>>
          : never;
      };

type Untyped<Name> = Name extends string ? { name: Name; value: unknown } : never;

/** A handler that asks nothing may be replaced by one that does. */
type Askers<G extends Graph> = QuestionOf<G> | Untyped<Exclude<HandlersOf<G>, NameOf<QuestionOf<G>>>>;

export interface TypedTestOptions<G extends Graph> extends Omit<TestOptions, "handlers" | keyof Scripted> {
  /** Run in place of the app's. Each is named by its node, at any depth, or as `graph/node`. */
  readonly handlers?: string extends HandlersOf<G>
    ? TestOptions["handlers"]
    : { readonly [Name in HandlersOf<G>]?: Handler };
  /** By the name of the node that asks. An approval that names its approvers is answered by the first. With a quorum, they vote in turn. */
  readonly answers?: Replies<"answers", Askers<G>>;
  /** By the signal's name. Each is sent when a run waits for it, to the branch that waits. */
  readonly signals?: Replies<"signals", SignalTo<G>>;
}
