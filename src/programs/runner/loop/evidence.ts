import type { TaskStatus } from "../../../backlog/task-status.js";
import { list, oneLine } from "../../../base/format.js";
import { type Declaration, declarationIn, hasCompletion } from "../../../run/completion-line.js";
import type { Evidence, Fault } from "../../../run/outcome.js";
import type { OpenIteration } from "../../../run/state.js";
import type { AgentResult } from "../../../wire/agent.js";
import { moveOn, type Position, position, rollBackTo } from "../workspace/branch.js";
import { unfinishedOperation } from "../workspace/conflicts.js";
import { collectFeedback } from "../workspace/feedback.js";
import { isAncestor } from "../workspace/git.js";
import { flattenNested } from "../workspace/nested.js";
import { repairRepository } from "../workspace/repair.js";
import { hasWork } from "../workspace/sent.js";
import { commitUncommittedWork } from "./commits.js";
import type { Loop } from "./context.js";
import { hookFault, markersFault, reasonToUndo, undoneFault } from "./faults.js";

/** Commits what the agent left, and finds out what it changed and what it declared. */
export async function gatherEvidence(loop: Loop, open: OpenIteration): Promise<{ evidence: Evidence; at: Position }> {
  const { journal, state, source, work } = loop;
  const { good } = state;
  // This is read first, because the repair removes the files that show it.
  const unfinished = unfinishedOperation();
  const damage = await repairRepository(good);
  if (damage) journal.notice("warning", damage);
  await collectFeedback(good, `iteration ${open.iteration}, ${oneLine(open.task, 80)}`);
  const marked = (await source.collect?.(open.task)) ?? "open";
  const result = open.result ?? resultAfterKill(marked);
  const declaration = readDeclaration(loop, result, marked);

  let { at, flattened } = await flattenNested(await position(good), good);
  if (flattened.length > 0)
    journal.notice("warning", `committed as plain files, without their own history: ${list(flattened)}`);
  const rewritten = damage !== undefined || !(await isAncestor(good, at.head));
  const undo = rewritten ? undefined : await reasonToUndo(good, at, unfinished);
  let fault: Fault | undefined;
  if (rewritten || undo) {
    const rescue = await rollBackTo(
      await position(good),
      damage ? { head: good, tree: good } : open,
      `run-${state.run}-${rewritten ? "rewritten" : "undone"}-${open.iteration}`,
    );
    journal.append({ type: "work.shelved", task: open.task, rescue });
    await source.writeBack?.();
    at = await position(good);
    fault = undo && undoneFault(undo, rescue);
  }
  fault ??= await markersFault(good, at);

  const changed = await hasWork(open.tree, at.tree);
  if (!fault && (await hasWork(at.head, at.tree))) {
    const declaredDone = declaration.is === "done";
    if (declaredDone && marked !== "done") {
      // A commit is being made anyway, so the task's status goes with it.
      await source.writeBack?.(open.task);
      at = await position(good);
    }
    const isCutShort = loop.signal.aborted || (result.end.how !== "answered" && result.end.how !== "capped");
    const left = await commitUncommittedWork(loop, at, { task: open.task, declaredDone, isCutShort });
    at = left.at;
    fault = left.refusal && hookFault(left.refusal);
  } else await moveOn(at);
  const uncommitted = await hasWork(at.head, at.tree);

  // Undoing a failed attempt is a change, but leaves no work.
  const isOwn = changed || state.pending === open.task;
  const worked = state.tasks.get(open.task)?.worked === true || (isOwn && (await hasWork(good, at.tree)));
  const confirmable = work.confirm || state.openEnded;
  return { evidence: { ...result, declaration, rewritten, fault, uncommitted, changed, worked, confirmable }, at };
}

/** The runner died with the agent. A mark in the backlog still shows that it had finished. */
function resultAfterKill(marked: TaskStatus): AgentResult {
  return {
    end: marked === "done" ? { how: "answered" } : { how: "interrupted", why: "the run was interrupted" },
    message: "",
  };
}

function readDeclaration({ work }: Loop, { end, message }: AgentResult, marked: TaskStatus): Declaration {
  if (end.how !== "answered" && end.how !== "capped") return { is: "none" };
  const said = declarationIn(end.how === "answered" ? message : "");
  if (work.source.from === "prompt") {
    const complete =
      end.how === "answered" && hasCompletion(message, work.source.completion, work.agent.kind !== "command");
    return complete ? { is: "done" } : said.is === "blocked" ? said : { is: "none" };
  }
  if (said.is !== "none" || marked === "open") return said;
  return marked === "done"
    ? { is: "done" }
    : { is: "blocked", why: `it marked the task as blocked: ${oneLine(message, 400)}` };
}
