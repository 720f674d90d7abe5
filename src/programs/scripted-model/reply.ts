import { randomUUID } from "node:crypto";
import * as z from "zod";
import { ANSWER_REQUEST } from "../../wire/agent.js";
import type { Step } from "../../wire/scripted-model.js";
import type { Question } from "./player.js";

/** The tool through which Claude Code takes a structured answer. */
export const ANSWER_TOOL = "StructuredOutput";

/** What the model says and does in one turn, in the terms of no API. */
export type Reply = { text?: string; calls: { id: string; name: string; input: unknown }[] };

/** Each agent's tool for a command, and the input that it takes. */
const SHELLS: Record<string, (command: string) => object> = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: "Run the command" }),
  run_shell_command: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd }),
};

/** `usualShell` is called if the agent offers none, as a reviewer may not. */
export function replyOf({ text, bash, tool, answer }: Step, { tools }: Question, usualShell: string): Reply {
  const shell = tools.find((name) => Object.hasOwn(SHELLS, name)) ?? usualShell;
  const isByTool = answer !== undefined && tools.includes(ANSWER_TOOL);
  const calls = [
    ...(tool ? [tool] : []),
    ...(bash === undefined ? [] : [{ name: shell, input: SHELLS[shell]?.(bash) }]),
    ...(isByTool ? [{ name: ANSWER_TOOL, input: answer }] : []),
  ];
  return {
    text: answer === undefined || isByTool ? text : JSON.stringify(answer),
    calls: calls.map((call) => ({ id: newId("call"), ...call })),
  };
}

export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}

/** Text, as all the APIs write it: a string, or a list of parts. */
export const textual = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);

export function textOf(content: z.infer<typeof textual> | null | undefined): string {
  return typeof content === "string" ? content : (content ?? []).flatMap(({ text }) => text ?? []).join("\n");
}

/** The prompt is all that the user has said before the model's first reply. */
export function conversationOf(messages: { role?: string; text: string }[], modelRole: string) {
  const first = messages.findIndex(({ role }) => role === modelRole);
  const opening = messages.slice(0, first < 0 ? undefined : first).filter(({ role }) => role === "user");
  const prompt = opening.map(({ text }) => text).join("\n");
  return { prompt, schema: schemaIn(prompt), turn: messages.filter(({ role }) => role === modelRole).length };
}

/** An agent that has no flag for a schema gets it in its prompt. */
export function schemaIn(prompt: string): string | undefined {
  return prompt.split(ANSWER_REQUEST)[1]?.split("\n")[0];
}
