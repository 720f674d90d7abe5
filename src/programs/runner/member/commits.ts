import { oneLine } from "../../../base/format.js";
import type { Input, Output } from "../operations.js";
import { commit, type Position, position } from "../workspace/branch.js";
import { git } from "../workspace/git.js";
import { Hooks, type Refusal } from "../workspace/hooks.js";
import { restsOn } from "../workspace/record.js";
import { hasWork } from "../workspace/sent.js";
import { changedFiles, commitTree } from "../workspace/trees.js";
import type { Context } from "./context.js";
import { hookFault } from "./faults.js";

// The commits that the runner makes in a worker's clone.

type Messages = Input<"commitStatus">["messages"];

export async function commitLeftovers(
  context: Context,
  { messages, isCutShort }: Input<"commit">,
): Promise<Output<"commit">> {
  const before = await position(restsOn());
  const { at, refusal } = messages ? await commitThroughHooks(context, before, messages, isCutShort) : { at: before };
  return {
    head: at.head,
    fault: refusal && hookFault(refusal),
    uncommitted: await hasWork(at.head, at.tree),
    hasWork: await hasWork(restsOn(), at.tree),
    omissions: at.omissions,
  };
}

/**
 * Work that the project's hooks have not accepted stays uncommitted, so that they see it again with the next commit.
 * An iteration that was cut short cannot be accepted, so it is not worth waiting for them.
 */
async function commitThroughHooks(
  { signal }: Context,
  at: Position,
  { plain, conventional }: Messages,
  isCutShort: boolean,
): Promise<{ at: Position; refusal?: Refusal }> {
  const hooks = await Hooks.find(restsOn(), signal);
  if (!hooks) return { at: { ...at, head: await commit(at, plain) } };
  let accepted = false;
  try {
    if (isCutShort || signal.aborted) return { at };
    const formatted = await hooks.preCommit(at);
    if ("hook" in formatted) return { at, refusal: formatted };
    await hooks.stage(formatted);
    const message = await hooks.message(plain, conventional);
    if (typeof message !== "string") return { at, refusal: message };
    const ready = { ...formatted, head: at.head };
    await hooks.restore(ready);
    const head = await commit(await position(restsOn()), message);
    accepted = true;
    return { at: { ...ready, head } };
  } finally {
    if (!accepted) await hooks.restore(at);
  }
}

/** Where the backlog is tracked, the branch shows its statuses. */
export async function commitStatus(context: Context, input: Input<"commitStatus">): Promise<Output<"commitStatus">> {
  const { closes, isDetached } = input;
  const at = await position(restsOn());
  const said = closes && (await git(["log", "--format=%B", `${closes.since ?? restsOn()}..${at.head}`]));
  const mustClose = closes && !new RegExp(closes.pattern, "i").test(said ?? "");
  const files = await changedFiles(at.head, at.tree);
  // Anything else that has changed since the agent ended, as by the user in a shell, is no part of this work.
  if ((files.length === 0 && !mustClose) || (await hasWork(at.head, at.tree))) return { head: at.head };
  const message = await statusMessage(context, at, input.messages);
  return {
    head: isDetached ? await commitTree(at.tree, [at.head], message) : await commit(await position(restsOn()), message),
  };
}

/** This commit holds none of the agent's work, and no agent could mend it. So hooks only choose its message. */
async function statusMessage(
  { log, signal }: Context,
  at: Position,
  { plain, conventional }: Messages,
): Promise<string> {
  const hooks = signal.aborted ? undefined : await Hooks.find(restsOn(), signal);
  if (!hooks) return plain;
  const message = await hooks.message(plain, conventional).finally(() => hooks.restore(at));
  if (typeof message === "string") return message;
  const subject = oneLine(plain.split("\n")[0] ?? "", 72);
  log.notice(
    "warning",
    `the ${message.hook} hook refuses "${subject}", which was committed all the same because it only records a status`,
  );
  return plain;
}
