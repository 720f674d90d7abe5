import { explain, SandboxError } from "../../../base/errors.js";
import { count, oneLine } from "../../../base/format.js";
import { git, tryGit } from "../../../git/git.js";
import { moveHead, stage } from "../../../git/merge/checkout.js";
import { branchOf } from "../../../git/names.js";
import type { Repository } from "../../../git/repository.js";
import { saveLastMerge } from "../../store/merge-inputs.js";
import { taskChanges } from "./backlog.js";
import { type MergePlan, versionsOf } from "./plan.js";
import { signsByDefault } from "./signing.js";
import { changesTo, writeToDisk } from "./versions.js";

const MOST_TASKS = 100;

/** The commit that HEAD is to be. It is only stored: signing it may ask the user, or fail, and nothing has changed. */
export async function commitMerge(repository: Repository, plan: MergePlan, sign = false): Promise<string> {
  const { name, head, base, good, tree, commits } = plan;
  const isForward =
    base === head && (await tryGit(repository, ["config", "--type=bool", "merge.ff"])).stdout !== "false";
  const parents = commits === 0 ? [head] : isForward ? [good] : [head, good];
  const [first = head, second] = parents;
  if (!second && tree === (await git(repository, ["rev-parse", `${first}^{tree}`]))) return first;

  const subject = second ? `Merge ${branchOf(name)}` : `Bring the backlog and feedback of ${branchOf(name)}`;
  const signing = sign || (await signsByDefault(repository)) ? ["--gpg-sign"] : [];
  const args = ["commit-tree", ...signing, ...parents.flatMap((parent) => ["-p", parent]), tree];
  const input = `${[subject, bodyOf(plan)].filter(Boolean).join("\n\n")}\n`;
  const { code, stdout, stderr } = await tryGit(repository, args, { input });
  if (code === 0) return stdout;
  throw new SandboxError("git cannot make the commit, so nothing was merged", { detail: stderr });
}

/** Ids only: on the default branch, a title that says "fixes #12" would close that issue. */
function bodyOf({ backlog }: MergePlan): string {
  const tasks = backlog ? taskChanges(backlog.head.from, backlog.head.to) : [];
  const more = tasks.length > MOST_TASKS ? [`and ${count(tasks.length - MOST_TASKS, "more task")}`] : [];
  const rows = tasks.slice(0, MOST_TASKS).map(({ id, status, added }) => {
    return `${added ? "added" : status}: ${oneLine(id.replaceAll("#", ""), 60)}`;
  });
  return [...rows, ...more].join("\n");
}

/** Each step can be made again, so a merge that was killed is finished by the next. */
export async function applyMerge(repository: Repository, plan: MergePlan, commit: string): Promise<void> {
  const { name, head, rest, backlog, feedback } = plan;
  const own = versionsOf(plan);
  const staged = await Promise.all(own.map(({ index }) => changesTo(repository, index.from, index.to)));
  if (commit !== head) await moveHead(repository, { head, commit, ...rest, reason: `sandbox merge ${name}` });
  try {
    for (const { disk } of own) await writeToDisk(repository, disk.from, disk.to);
    await stage(repository, head, new Map(staged.flatMap((changes) => [...changes])));
  } catch (cause) {
    throw new SandboxError("the commits are merged, but the backlog or the feedback could not be written", {
      cause,
      detail: explain(cause),
      remedy: `Remove the cause, and then: sandbox merge ${name}`,
    });
  }
  const merged = { root: repository.root, commit, backlog: backlog?.remembered, feedback: feedback.length };
  await saveLastMerge(repository, name, { v: 1, ...merged });
}
