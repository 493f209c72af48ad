import type * as z from "zod";
import type { Reset } from "../model/handler.ts";

export interface AppendField<Item extends z.ZodType = z.ZodType> {
  readonly reducer: "append";
  readonly item: Item;
}

export interface SumField {
  readonly reducer: "sum";
}

/** A list that starts empty. A patch gives the items to add. */
export const append = <Item extends z.ZodType>(item: Item): AppendField<Item> => ({ reducer: "append", item });

/** A number that starts at 0. A patch gives the amount to add. */
export const sum = (): SumField => ({ reducer: "sum" });

export type StateSchema = Readonly<Record<string, z.ZodType | AppendField | SumField>>;

type Stored<Field> =
  Field extends AppendField<infer Item> ? z.output<Item>[] : Field extends SumField ? number : z.output<Field>;
export type Given<Field> =
  Field extends AppendField<infer Item> ? readonly z.input<Item>[] : Field extends SumField ? number : z.input<Field>;
type Reduced = AppendField | SumField;

// The intersection makes editors show the fields, not this alias.
type Flat<T> = { [Key in keyof T]: T[Key] } & {};
type WithOptional<T> = Flat<
  { [Key in keyof T as undefined extends T[Key] ? never : Key]: T[Key] } & {
    [Key in keyof T as undefined extends T[Key] ? Key : never]?: T[Key];
  }
>;

export type StateFrom<Schema> = WithOptional<{ readonly [Key in keyof Schema]: Stored<Schema[Key]> }>;

export type InputFrom<Schema> = WithOptional<{
  readonly [Key in keyof Schema]: Given<Schema[Key]> | (Schema[Key] extends Reduced ? undefined : never);
}>;

export type PatchFrom<Schema> = Flat<{
  readonly [Key in keyof Schema]?:
    | Given<Schema[Key]>
    | (Schema[Key] extends Reduced
        ? Reset<Given<Schema[Key]>>
        : undefined extends Stored<Schema[Key]>
          ? { readonly $unset: true }
          : never);
}>;

export type SumKey<Schema> = { [Key in keyof Schema]: Schema[Key] extends SumField ? Key : never }[keyof Schema];
