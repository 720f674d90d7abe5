import { SandboxError } from "../../../base/errors.js";
import { count, list, shortHash } from "../../../base/format.js";
import { isMerged } from "../../../git/contained.js";
import { commitOf, countCommits, isAncestor, tryGit } from "../../../git/git.js";
import { findObstacles, refuseWhileBusy } from "../../../git/merge/obstacles.js";
import { type Changes, mergeTrees, scratchCommit, treeWith } from "../../../git/merge/trees.js";
import { branchOf, sandboxRef } from "../../../git/names.js";
import { type Difference, diffTrees } from "../../../git/objects.js";
import type { Repository } from "../../../git/repository.js";
import type { Merge } from "../../api/shipping-types.js";
import { readLastMerge, type SavedMergeInputs } from "../../store/merge-inputs.js";
import { findRiskyChanges } from "../risky/changes.js";
import { type BacklogPlan, type Commits, planBacklog, type Versions } from "./backlog.js";
import { type FeedbackPlan, planFeedback } from "./feedback.js";
import { changesTo, differing } from "./versions.js";

export type MergePlan = Awaited<ReturnType<typeof planMerge>>;

const MOST_PATHS = 20;

/** Works out the whole merge, and refuses one that cannot be made. It changes nothing. */
export async function planMerge(repository: Repository, name: string, inputs: SavedMergeInputs) {
  await refuseWhileBusy(repository);
  const commits = await commitsOf(repository, name, inputs);
  const { head, base, good } = commits;
  const known = await readLastMerge(repository, name);
  const holds = known?.root === repository.root && (await isAncestor(repository, known.commit, head));
  const last = holds ? known : undefined;
  const backlog = inputs.backlog && (await planBacklog(repository, commits, inputs.backlog, last));
  if (inputs.good === inputs.base) await refuseTicksWithoutWork(repository, name, good, backlog);
  const feedback = await planFeedback(repository, name, head, last?.feedback ?? 0);

  const rest = await mergeRest(repository, name, commits, backlog);
  const changes = await diffTrees(repository, head, rest);
  const own = versionsOf({ backlog, feedback });
  await refuseOverwriting(repository, name, head, changes, own);
  const entries = await Promise.all(own.map(({ head: { from, to } }) => changesTo(repository, from, to)));
  const tree = await treeWith(repository, rest, new Map(entries.flatMap((found) => [...found])));
  return {
    ...commits,
    name,
    /** The accepted commits that HEAD lacks. */
    commits: base === good ? 0 : await countCommits(repository, head, good),
    /** The new HEAD's. */
    tree,
    /** That tree with the backlog and the feedback as they are in HEAD: git's part of the checkout. */
    rest: { tree: rest, changes },
    backlog,
    feedback,
    flagged: await findRiskyChanges(repository, head, rest),
    flaggedTasks: base === good ? [] : await flaggedTasks(repository, head, inputs),
  };
}

export function versionsOf({ backlog, feedback }: { backlog?: BacklogPlan; feedback: FeedbackPlan }): Versions[] {
  return [backlog, feedback.versions].flatMap((versions) => versions ?? []);
}

async function commitsOf(repository: Repository, name: string, inputs: SavedMergeInputs): Promise<Commits> {
  const { good } = inputs;
  const head = await commitOf(repository, "HEAD");
  if (!(await commitOf(repository, good))) {
    throw new SandboxError(`the commits of ${name} are no longer in this repository`);
  }
  const bringsNothing = good === inputs.base || (await isMerged(repository, { tip: good, base: inputs.base }));
  if (head && bringsNothing) return { head, base: good, good };
  const base = head && (await tryGit(repository, ["merge-base", head, good])).stdout;
  if (head && base) return { head, base, good };
  throw new SandboxError(`this branch has no history in common with ${name}`, {
    remedy: "Switch to the branch that the sandbox was made from. In a shallow clone: git fetch --unshallow",
  });
}

/** After a merge and a sync, the work is part of the sandbox's base. The user may have left or undone that merge since. */
async function refuseTicksWithoutWork(repository: Repository, name: string, good: string, backlog?: BacklogPlan) {
  const done = backlog?.tasks.flatMap(({ id, status }) => (status === "done" ? id : [])) ?? [];
  if (done.length === 0 || (await isMerged(repository, { tip: good }))) return;
  throw new SandboxError(
    `the work on ${list(done, 10)} was merged before, but this branch lacks it, so nothing was merged`,
    {
      remedy: `Take it with git first: git merge ${await nameOfTip(repository, name, good)}`,
    },
  );
}

/** Git merges two commits in which the backlog has not changed, so it finds no conflict there. */
async function mergeRest(repository: Repository, name: string, commits: Commits, backlog: BacklogPlan | undefined) {
  const { base, head, good } = commits;
  const none: Changes = new Map();
  if (base === good) return treeWith(repository, head, none);
  const own = backlog?.head.from;
  const between = (from: typeof own, to: typeof own) => (from && to ? changesTo(repository, from, to) : none);
  if (base === head) return treeWith(repository, good, await between(backlog?.good, own));

  const levelled = async (commit: string, version: typeof own) =>
    scratchCommit(repository, await treeWith(repository, commit, await between(version, backlog?.base)), commit);
  const merged = await mergeTrees(repository, await levelled(head, own), await levelled(good, backlog?.good));
  if (!merged.conflicts) return treeWith(repository, merged.tree, await between(backlog?.base, own));
  const tip = await nameOfTip(repository, name, good);
  throw new SandboxError(`${tip} conflicts with your commits, so nothing was merged`, {
    detail: listed(merged.conflicts),
    remedy: [
      `Resolve that with git, and commit: git merge ${tip}`,
      ...(backlog ? [`In a conflict in ${backlog.head.from.path}, keep your own side.`] : []),
      `Then bring the backlog and the feedback: sandbox merge ${name}`,
      `Or have the agent resolve it: sandbox up ${name}`,
    ].join("\n"),
  });
}

/** No ref points to work that has been put on top of signed commits. */
async function nameOfTip(repository: Repository, name: string, good: string): Promise<string> {
  if ((await commitOf(repository, `refs/heads/${branchOf(name)}`)) === good) return branchOf(name);
  const ref = sandboxRef(name, "good");
  return (await commitOf(repository, ref)) === good ? ref : shortHash(good);
}

async function refuseOverwriting(
  repository: Repository,
  name: string,
  head: string,
  changes: Difference[],
  own: Versions[],
): Promise<void> {
  if (changes.some(({ path }) => path.includes("\ufffd"))) {
    throw new SandboxError("a file's name is not UTF-8, so nothing was merged", {
      remedy: `Look at it, and merge with git: git merge ${sandboxRef(name, "good")}`,
    });
  }
  // A file of ours may be new where something else lies, or be one that git is about to write.
  const written = own.flatMap(({ disk }) => differing(disk.from, disk.to).filter((path) => disk.to.files.has(path)));
  const fresh = written.filter((path) => !own.some(({ disk }) => disk.from.files.has(path)));
  const additions = fresh.map((path) => ({ path, after: { mode: "", id: "" } }));
  const paths = [
    ...(await findObstacles(repository, head, changes)),
    ...(await findObstacles(repository, head, additions)),
    ...changes.flatMap(({ path }) => written.filter((file) => `${file}/`.startsWith(`${path}/`))),
  ];
  if (paths.length === 0) return;
  const files = `${count(paths.length, "file")} that you have not committed`;
  throw new SandboxError(`${branchOf(name)} would overwrite ${files}, so nothing was merged`, {
    detail: listed(paths),
    remedy: `Commit, stash or move ${paths.length === 1 ? "it" : "them"}, and then: sandbox merge ${name}`,
  });
}

function listed(paths: string[]): string {
  const more = paths.length > MOST_PATHS ? [`and ${paths.length - MOST_PATHS} more`] : [];
  return [...paths.slice(0, MOST_PATHS).map((path) => path.replaceAll("\n", " ")), ...more].join("\n");
}

async function flaggedTasks(repository: Repository, head: string, { flagged }: SavedMergeInputs) {
  const found: Merge["flaggedTasks"] = [];
  for (const { task, commit, flags: risks } of flagged) {
    if (!(await isAncestor(repository, commit, head))) found.push(...risks.map((what) => ({ task, what })));
  }
  return found;
}
