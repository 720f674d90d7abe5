import { joinSections, section } from "./prompt.js";
import type { RunState } from "./state.js";

const PRECEDENCE = "They are the user's latest word, and go before whatever else you have been told.";

/** Ends a prompt with what the user has told the whole run, and this task. */
export function withNotes(prompt: string, state: RunState, task?: string): string {
  const own = (task === undefined ? undefined : state.tasks.get(task)?.notes) ?? [];
  const notes = [
    ...state.notes.map((text) => `## For every task\n\n${text}`),
    ...own.map(({ text, answers }) =>
      answers === undefined
        ? `## For this task\n\n${text}`
        : `## For this task, in answer\n\nThe task was waiting for the user, because ${answers}\n\nThe user answers:\n\n${text}`,
    ),
  ];
  if (notes.length === 0) return prompt;
  return joinSections(prompt, section("Notes from the user", joinSections(PRECEDENCE, ...notes)));
}

/** A note as it is handed to an agent that is working already. */
export function noteForRunningAgent(text: string): string {
  return joinSections(
    section("A note from the user", text),
    "It goes before whatever else you have been told. Go on with your task, and finish as you were told to.",
  );
}

/** The notes for the whole run that no iteration has had. They are passed on to the next run. */
export function unreadNotes({ notes, notesRead }: RunState): string[] {
  return notes.slice(notesRead);
}
