import type { TaskStatus } from "../../../backlog/task-status.js";
import { oneLine } from "../../../base/format.js";
import { type Declaration, declarationIn, hasCompletion } from "../../../run/completion-line.js";
import type { Evidence } from "../../../run/outcome.js";
import type { OpenIteration } from "../../../run/state.js";
import { workerState } from "../../../run/workers.js";
import type { AgentResult } from "../../../wire/agent.js";
import type { Worker } from "../crew/member.js";
import { addFeedback, savedFeedback } from "../workspace/feedback.js";
import type { Loop } from "./context.js";
import { leftoverMessages } from "./messages.js";

/** `omissions` are git's messages about the files that it could not commit. */
export type Gathered = { evidence: Evidence; head: string; omissions: string[] };

/** Commits what the agent left, and finds out what it changed and what it declared. */
export async function gatherEvidence(loop: Loop, worker: Worker, open: OpenIteration): Promise<Gathered> {
  const { state, source, work } = loop;
  const { iteration, task: id } = open;
  const heading = `iteration ${iteration}, ${oneLine(id, 80)}`;
  // Other workers may have added to the notes since this agent began.
  const { entry, ...found } = await worker.run("inspect", { notes: worker.notes ?? savedFeedback(), heading });
  worker.notes = undefined;
  addFeedback(entry);
  const marked = (await source.collect?.(worker, id)) ?? "open";
  const result = open.result ?? resultAfterKill(marked);
  const declaration = readDeclaration(loop, id, result, marked);
  const declaredDone = declaration.is === "done";

  const screened = await worker.run("screen", { ...found, start: open, run: state.run, iteration });
  const { rewritten, rescue, changed, needsCommit } = screened;
  if (rescue) {
    worker.record({ type: "work.shelved", task: id, rescue });
    await source.writeBack?.(worker);
  }
  // A commit is being made anyway, so the task's status goes with it.
  if (needsCommit && declaredDone && marked !== "done") await source.writeBack?.(worker, id);
  const { head, omissions, uncommitted, hasWork, ...committed } = await worker.run("commit", {
    messages: needsCommit ? leftoverMessages(loop, id, declaredDone) : undefined,
    isCutShort: result.end.how !== "answered" && result.end.how !== "capped",
  });

  // Undoing a failed attempt is a change, but leaves no work. A sync starts with the user's changes in the tree.
  const task = state.tasks.get(id);
  const isOwn = changed || workerState(state, worker.id).pending === id;
  const worked = task?.worked === true || task?.sync !== undefined || (isOwn && hasWork);
  const confirmable = work.confirm || state.openEnded;
  const fault = screened.fault ?? committed.fault;
  return {
    evidence: { ...result, declaration, rewritten, fault, uncommitted, changed, worked, confirmable },
    head,
    omissions,
  };
}

/** The runner died with the agent. A mark in the backlog still shows that it had finished. */
function resultAfterKill(marked: TaskStatus): AgentResult {
  return {
    end: marked === "done" ? { how: "answered" } : { how: "interrupted", why: "the run was interrupted" },
    message: "",
  };
}

function readDeclaration(
  { work, state }: Loop,
  id: string,
  { end, message }: AgentResult,
  marked: TaskStatus,
): Declaration {
  if (end.how !== "answered" && end.how !== "capped") return { is: "none" };
  const said = declarationIn(end.how === "answered" ? message : "");
  if (work.source.from === "prompt" && state.tasks.get(id)?.body === undefined) {
    const complete =
      end.how === "answered" && hasCompletion(message, work.source.completion, work.agent.kind !== "command");
    return complete ? { is: "done" } : said.is === "done" ? { is: "none" } : said;
  }
  if (said.is !== "none" || marked === "open") return said;
  return marked === "done"
    ? { is: "done" }
    : { is: "blocked", why: `it marked the task as blocked: ${oneLine(message, 400)}` };
}
