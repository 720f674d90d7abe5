import type { RunEvent } from "./events.js";
import type { RunState, WorkerState } from "./state.js";

/** The part of the reducer for the user's notes and answers. It needs the iteration that the event may end. */
export function applyToNotes(state: RunState, { open }: WorkerState, event: RunEvent): void {
  switch (event.type) {
    case "note.added": {
      const { text, answers } = event;
      const task = event.task === undefined ? undefined : state.tasks.get(event.task);
      if (event.task === undefined) state.notes.push(text);
      if (!task) break;
      task.notes = [...(task.notes ?? []), { text, answers }];
      // The note itself says what it answers.
      if (answers !== undefined && task.question !== undefined) task.reason = undefined;
      break;
    }
    case "agent.started":
      if (open && event.role === "work") open.notesRead = state.notes.length;
      break;
    case "note.delivered":
      if (open) open.notesRead = state.notes.length;
      break;
    case "iteration.finished":
      if (event.result !== "void") state.notesRead = Math.max(state.notesRead, open?.notesRead ?? 0);
      break;
  }
}
