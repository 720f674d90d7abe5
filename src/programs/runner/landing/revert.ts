import { list, oneLine } from "../../../base/format.js";
import type { LandedTask } from "../../../run/events.js";
import { asLanded } from "../../../run/landed.js";
import type { RunState } from "../../../run/state.js";
import { begunTasks } from "../../../run/workers.js";
import type { BranchAnswer, RejectRequest } from "../../../wire/branch-request.js";
import { mergeTrees } from "./merge.js";
import { makeCommit } from "./replay.js";
import { branchGit, filesBetween } from "./repository.js";

/** The commit without the tasks' changes. `made` are the reverts, and `later` are the tasks that landed after them, and stay. */
export type Reverted = { head: string; made: string[]; tasks: string[]; later: string[] };

/** Only this many of the branch's latest commits are looked at to tell which task landed first. */
const MOST_COMMITS = 20_000;

/** Makes a commit that reverts each task, the latest first. Returns an answer instead where that cannot be done. */
export async function revertTasks(
  state: RunState,
  { task, why, also }: RejectRequest,
): Promise<Reverted | BranchAnswer> {
  const landed = await inLandingOrder(state);
  const ids = [task, ...also];
  const missing = ids.filter((id) => !landed.some((one) => one.id === id));
  if (missing.length > 0) return { outcome: "refused", why: `no work of ${list(missing)} is on the sandbox's branch` };
  const busy = begunTasks(state).filter((id) => ids.includes(id));
  if (busy.length > 0) return { outcome: "refused", why: `${list(busy)} is still being worked on` };

  const taken = landed.filter(({ id }) => ids.includes(id));
  const later = landed.slice(landed.findIndex(({ id }) => ids.includes(id))).filter(({ id }) => !ids.includes(id));
  const declared = dependantsOf(state, ids).filter((id) => landed.some((one) => one.id === id));
  if (declared.length > 0) return { outcome: "conflict", why: `later tasks depend on ${task}`, dependants: declared };

  const hashes = new Set(taken.flatMap(({ commits }) => commits.map(({ hash }) => hash)));
  const sharing = landed.filter(({ id, commits }) => !ids.includes(id) && commits.some(({ hash }) => hashes.has(hash)));
  if (sharing.length > 0) {
    const why = "a sync has put its conflicting changes and those of other tasks into one commit";
    return { outcome: "conflict", why, dependants: sharing.map(({ id }) => id) };
  }

  let head = state.good;
  const made: string[] = [];
  for (const { id, title, commits } of taken.reverse()) {
    let tree = `${head}^{tree}`;
    for (const { hash } of [...commits].reverse()) {
      const merged = await mergeTrees({ base: hash, ours: tree, theirs: await branchGit(["rev-parse", `${hash}^`]) });
      if (merged.conflicts.length > 0) return conflictWith(later, id, merged.conflicts);
      tree = merged.tree;
    }
    const reason = id === task ? why : `It rests on ${task}, which was rejected.`;
    head = await makeCommit(tree, [head], `Revert "${oneLine(`${id}: ${title}`, 62)}"\n\n${reason}\n`);
    made.push(head);
  }
  return { head, made, tasks: ids, later: later.map(({ id }) => id) };
}

async function inLandingOrder({ tasks, landed, good, run }: RunState): Promise<LandedTask[]> {
  const history = (await branchGit(["rev-list", "--first-parent", `--max-count=${MOST_COMMITS}`, good])).split("\n");
  const age = new Map(history.map((hash, index) => [hash, index]));
  const ageOf = ({ commits }: LandedTask) => age.get(commits.at(-1)?.hash ?? "") ?? MOST_COMMITS;
  const own = [...tasks.values()].filter(
    ({ sync, commits, status, settledIn = run + 1 }) =>
      !sync && (commits.length > 0 || (status === "done" && settledIn <= run)),
  );
  return [...landed.filter(({ id }) => !tasks.has(id)), ...own].sort((a, b) => ageOf(b) - ageOf(a));
}

/** The tasks that depend on any of these, directly or through others. */
export function dependantsOf({ tasks, landed }: RunState, ids: string[]): string[] {
  const all = [...landed, ...[...tasks.values()].map(asLanded)];
  const found = new Set(ids);
  for (const id of found) for (const task of all) if (task.dependsOn?.includes(id)) found.add(task.id);
  return [...found].slice(ids.length);
}

async function conflictWith(later: LandedTask[], id: string, conflicts: string[]): Promise<BranchAnswer> {
  const dependants: string[] = [];
  for (const task of later) {
    const files = await Promise.all(task.commits.map(({ hash }) => filesBetween(`${hash}^`, hash)));
    if (files.flat().some((file) => conflicts.includes(file))) dependants.push(task.id);
  }
  const who = dependants.length > 0 ? "later tasks" : "your own commits";
  return { outcome: "conflict", why: `${who} have changed what ${id} wrote, in ${list(conflicts, 10)}`, dependants };
}
