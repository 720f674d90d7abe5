import { TRACKERS } from "../../../backlog/trackers/registry.js";
import { oneLine } from "../../../base/format.js";
import { redChecksOn } from "../../../run/checks/state.js";
import type { TaskState } from "../../../run/events.js";
import { isTrackerSource } from "../../../wire/spec.js";
import { commit, type Position, position } from "../workspace/branch.js";
import { git } from "../workspace/git.js";
import { Hooks, type Refusal } from "../workspace/hooks.js";
import { hasWork } from "../workspace/sent.js";
import { changedFiles } from "../workspace/trees.js";
import type { Loop } from "./context.js";

// The commits that the runner makes itself.

type IterationEnd = {
  task: string;
  declaredDone: boolean;
  /** The iteration cannot be accepted, so it is not worth waiting for hooks. */
  isCutShort: boolean;
};

/**
 * Commits what the agent left in the working tree, and gives the position after that. Work that the project's hooks
 * have not accepted stays uncommitted, so that they see it again with the next commit.
 */
export async function commitUncommittedWork(
  loop: Loop,
  at: Position,
  { task: id, declaredDone, isCutShort }: IterationEnd,
): Promise<{ at: Position; refusal?: Refusal }> {
  const task = loop.state.tasks.get(id);
  const title = task?.title ?? "unfinished work";
  const attempt = task?.attempts ? ` (attempt ${task.attempts + 1})` : "";
  // A red check keeps an issue open, and which checks cover this work is not known yet.
  const body = `\n\nThe agent left these changes uncommitted.${closesTrailer(loop, id, declaredDone && loop.state.failing.size === 0)}`;
  const plain = oneLine(`${id}: ${title}`, 72) + attempt + body;

  const hooks = await Hooks.find(loop.state.good, loop.signal);
  if (!hooks) return { at: { ...at, head: await commit(at, plain) } };
  let accepted = false;
  try {
    if (isCutShort) return { at };
    const formatted = await hooks.preCommit(at);
    if ("hook" in formatted) return { at, refusal: formatted };
    await hooks.stage(formatted);
    const message = await hooks.message(plain, `${conventional(title)}${body}\n\nTask: ${oneLine(id, 60)}`);
    if (typeof message !== "string") return { at, refusal: message };
    const ready = { ...formatted, head: at.head };
    await hooks.restore(ready);
    const head = await commit(await position(loop.state.good), message);
    accepted = true;
    return { at: { ...ready, head } };
  } finally {
    if (!accepted) await hooks.restore(at);
  }
}

/** Where the backlog is tracked, the branch shows its statuses. Returns the new HEAD. */
export async function commitBacklog(loop: Loop, task: TaskState, done: boolean): Promise<string> {
  const { good } = loop.state;
  await loop.source.writeBack?.(done ? task.id : undefined);
  const at = await position(good);
  const closes = closesTrailer(loop, task.id, done && redChecksOn(loop.state, task).length === 0);
  const first = task.commits[0];
  const messages = closes && (await git(["log", "--format=%B", `${first ? `${first.hash}^` : good}..${at.head}`]));
  const mustClose =
    closes && !new RegExp(`\\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? #${task.id}\\b`, "i").test(messages);
  const files = await changedFiles(at.head, at.tree);
  // Anything else that has changed since the checks, as by the user in a shell, is not checked.
  if ((files.length === 0 && !mustClose) || (await hasWork(at.head, at.tree))) return at.head;

  const subject = done ? `Mark ${task.id} as done` : `Keep ${task.id} open`;
  const plain = oneLine(subject, 72) + closes;
  const hooks = loop.signal.aborted ? undefined : await Hooks.find(good, loop.signal);
  if (!hooks) return commit(at, plain);
  // This commit holds none of the agent's work, and no agent could mend it. So hooks only choose its message.
  const message = await hooks.message(plain, conventional(subject) + closes).finally(() => hooks.restore(at));
  if (typeof message !== "string")
    loop.journal.notice(
      "warning",
      `the ${message.hook} hook refuses "${oneLine(subject, 72)}", which was committed all the same because it only records a status`,
    );
  return commit(await position(good), typeof message === "string" ? message : plain);
}

/** A subject by the rules of Conventional Commits, as commitlint checks them. */
function conventional(summary: string): string {
  const lowered = summary.replace(/^\S+/, (word) => word.toLowerCase());
  return oneLine(`chore: ${lowered}`, 72).replace(/[. ]+$/, "");
}

/** With `close: human`, merging the commit closes the issue. */
function closesTrailer({ work: { source } }: Loop, id: string, done: boolean): string {
  return done && isTrackerSource(source) && source.close === "human"
    ? `\n\n${TRACKERS[source.from].closingTrailer(id)}`
    : "";
}
