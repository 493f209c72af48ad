import type { Loose } from "./template.ts";

export interface Need {
  action: string;
  resource: string;
  /** Condition keys, such as `dynamodb:LeadingKeys`. */
  keys?: Record<string, string[]>;
}

export const listOf = (value: Loose): string[] => [value].flat();

/** As in IAM, a `*` matches slashes too. */
export const like = (pattern: string, text: string) =>
  new RegExp(`^${pattern.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*")}$`).test(text);

function holds(condition: Loose, { keys = {} }: Need) {
  return Object.entries<Loose>(condition ?? {}).every(([operator, tests]) =>
    Object.entries(tests).every(([key, patterns]) => {
      const fits = (value: string) => listOf(patterns).some((pattern) => like(pattern, value));
      if (operator.startsWith("ForAllValues:String")) return (keys[key] ?? []).every(fits);
      if (operator === "StringEquals") return (keys[key] ?? []).some(fits);
      throw new Error(`${operator} is not evaluated here.`);
    }),
  );
}

export function allows(statements: Loose[], need: Need) {
  const effects = statements
    .filter(({ Action }) => listOf(Action).some((pattern) => like(pattern, need.action)))
    .filter(({ Resource }) => listOf(Resource).some((pattern) => like(pattern, need.resource)))
    .filter(({ Condition }) => holds(Condition, need))
    .map(({ Effect }) => Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}
