import type { Script, Step } from "../../wire/scripted-model.js";

/** What an agent asks, in the terms of neither API. */
export type Question = {
  model: string;
  prompt: string;
  /** The JSON Schema of the answer, as text. */
  schema: string | undefined;
  /** How many replies the agent has had. */
  turn: number;
  tools: string[];
  toolResults: string[];
  /** What else the agent has sent since its prompt. Only Anthropic's API notes it. */
  followUps?: string[];
  streamed: boolean;
};

/** Follows a script, and gives the step for each question that it foresees. */
export function player({ conversations }: Script): (question: Question) => Step | undefined {
  const left = conversations.map((conversation) => ({ ...conversation, times: conversation.times ?? Infinity }));
  const begun = new Map<string, Step[]>();

  return ({ prompt, schema, turn }) => {
    const asked = `${prompt}\n${schema ?? ""}`;
    if (turn === 0) {
      const chosen = left.find(
        ({ when, structured, times }) =>
          times > 0 && structured === (schema !== undefined) && when.every((text) => asked.includes(text)),
      );
      if (!chosen) return undefined;
      chosen.times -= 1;
      begun.set(asked, [...chosen.steps]);
    }
    const steps = begun.get(asked);
    if (steps?.[turn]?.once) return steps.splice(turn, 1)[0];
    return steps?.[turn] ?? steps?.at(-1);
  };
}
