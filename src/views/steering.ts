import { list } from "../base/format.js";
import type { Answered, Told } from "../controller/api/steering-types.js";
import { describeChanges } from "../run/backlog/changes.js";
import { answerCommand } from "../run/blocks.js";
import type { EventOf, RunEvent } from "../run/events.js";
import { SYNC_TASK } from "../run/own-tasks.js";
import { block, type Line, line } from "./line.js";

export function toldLines({ name, task, when, reached, missed }: Told): Line[] {
  const prompts = `every later prompt of ${task ?? "the run"}`;
  const said = {
    now: `Passed to the running agent of ${list(reached)}, which reads it after its present step. It is also in ${prompts}.`,
    "next-prompt": `The note will be read when ${task ? `an agent next starts on ${task}` : "the next agent starts"}, and is in ${prompts}.`,
    "next-run": `The note will be read in the next run. Start it: sandbox up ${name}`,
    "once-reopened": `${task} is blocked, so the note will be read once it is reopened: ${answerCommand(name, task ?? "")}`,
  };
  const late = `The agent that is working on ${list(missed)} cannot take a note now, and may finish without it.`;
  return [line(said[when], "good"), ...(missed.length > 0 ? [line(late, "warning")] : [])];
}

export function answeredLines({ name, task, when, waitingFor }: Answered): Line[] {
  const turn = waitingFor.length > 0 ? `once it no longer waits for ${list(waitingFor)}` : "in its turn";
  const next = {
    "this-run": line(`The run takes it ${turn}. Follow it: sandbox logs ${name} -f`),
    "next-run": line(`The next run takes it ${turn}. Start that: sandbox up ${name}`),
    never: line("The backlog marks it as being for a human, so no agent takes it until you change that.", "warning"),
  };
  return [line(`${task} is open again, with your answer in its prompt`, "good"), next[when]];
}

/** A question as its agent wrote it, and how to answer it. */
export function questionLines(question: string, command: string | null, margin: string): Line[] {
  return [...block(question, `${margin}│ `), ...(command ? [line(`${margin}to answer: ${command}`)] : [])];
}

export function noteLines({ text, task, answers }: Pick<EventOf<"note.added">, "text" | "task" | "answers">): Line[] {
  const what = answers === undefined ? "your note" : "your answer";
  return [line(`  ${what} for ${task ?? "every task"}:`), ...block(text, "    │ ")];
}

/** The lines about what the user has sent a run. Undefined for any other event. */
export function steeringLines(name: string, event: RunEvent): Line[] | undefined {
  switch (event.type) {
    case "note.added":
      return noteLines(event);
    case "note.delivered":
      return [line("  the running agent has been passed your note", "quiet")];
    case "backlog.received": {
      const what = event.changes && describeChanges(event.changes);
      return what ? [line(`  the backlog has changed (${what})`)] : [];
    }
    case "work.restored":
      if (event.task === SYNC_TASK) return [];
      return [line(`  ${event.task} gets back the work that it had done before its question`)];
    case "task.blocked":
      if (event.question === undefined) return undefined;
      return [line(`  ? ${event.task} waits for your answer: ${answerCommand(name, event.task)}`, "warning")];
    default:
      return undefined;
  }
}
