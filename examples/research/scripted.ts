/** SCRIPTED stand-ins, so that the example runs offline. No model is called, and every question gets the same report. */
import type { Model, Prompt, Tool } from "./model.ts";

const NOTES = new Map([
  ["milestones", "Roman milestones stood one Roman mile apart."],
  ["Roman mile", "A Roman mile was 1,000 paces."],
  ["pace", "A Roman pace was about 1.48 metres."],
]);

export const scriptedTools: Record<string, Tool> = {
  notes: {
    description: "Looks up a topic in three fixed notes.",
    run: async (topic) => NOTES.get(topic) ?? "No note.",
  },
};

function lineFor({ task, user }: Prompt): string {
  if (task === "plan") return user.includes("\nObjection:") ? "notes: pace" : "notes: milestones\nnotes: Roman mile";
  const hasMetres = user.includes("1.48 metres");
  if (task === "critique") return hasMetres ? "OK" : "Give the distance in modern units.";
  return `[Scripted] Roman milestones stood 1,000 paces apart${hasMetres ? ", or about 1,480 metres" : ""}.`;
}

/** It counts a word as a token. */
export const scriptedModel: Model = async (prompt, { onText }) => {
  const text = lineFor(prompt);
  for (const word of text.split(/(?<= )/)) onText?.(word);
  return { text, tokens: `${prompt.system} ${prompt.user} ${text}`.split(" ").length };
};
