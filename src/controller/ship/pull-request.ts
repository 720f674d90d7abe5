import { openPull, withReport } from "../../backlog/trackers/pull-requests.js";
import { siteOf, TRACKERS } from "../../backlog/trackers/registry.js";
import { messageOf, SandboxError, UsageError } from "../../base/errors.js";
import { count, shortHash } from "../../base/format.js";
import type { Emit } from "../../base/progress.js";
import { hostRoute } from "../../config/backlog-tracker.js";
import { type Config, loadConfig } from "../../config/load.js";
import { isMerged } from "../../git/contained.js";
import { commitOf, countCommits, isAncestor } from "../../git/git.js";
import { branchOf } from "../../git/names.js";
import type { Repository } from "../../git/repository.js";
import { pullBody, pullTitle } from "../../report/forms/pull-request.js";
import type { Flag } from "../../report/report.js";
import type { Target } from "../api/results.js";
import type { PullRequest, PullRequestOptions } from "../api/shipping-types.js";
import { findReport } from "../report/find.js";
import { approvedCas, requireApprovedUrl } from "../tracker-access.js";
import { type FetchedWork, findWork } from "./find-work.js";
import { checkBranchName, pushCommit, pushedBranch, remoteToPush } from "./push.js";
import { filesThatRun } from "./risky/changes.js";
import { workflowChanges } from "./risky/workflows.js";

export type PullOptions = Pick<PullRequestOptions, "remote" | "branch" | "base" | "title"> & {
  /** It is asked before anything is pushed. `isRewritten` says that the work holds commits that the user has replaced. */
  confirm: (flagged: Flag[], isRewritten: boolean) => Promise<boolean>;
};

/** Pushes the checked commits, and opens a draft pull request with the report, or updates the one that is open. */
export async function openPullRequest(context: Target, options: PullOptions): Promise<PullRequest> {
  const { emit, env } = context;
  const { title } = options;
  const work = await findWork(context);
  const { repository, name } = work;
  const access = { repository, env, config: await usableConfig(repository, env, emit) };
  const { remote, tracker } = await remoteToPush(repository, access.config, options.remote ?? access.config.pr?.remote);
  await requireApprovedUrl(access, tracker);
  const branch = options.branch ?? branchOf(name);
  await checkBranchName(repository, branch);
  const commit = await commitToPush(work, emit);
  const { report } = await findReport(context, { name });

  const { title: service, connectPulls } = TRACKERS[tracker.from];
  const pulls = await connectPulls?.(siteOf(tracker), await hostRoute(tracker, env, await approvedCas(access)));
  if (!pulls) throw new UsageError(`${service} has no pull requests`);
  try {
    const [usual, open] = [await pulls.defaultBranch(), await pulls.find(branch)];
    const base =
      options.base ?? open?.base ?? access.config.pr?.base ?? (await pushedBranch(repository, remote, branch)) ?? usual;
    if (branch === base || branch === usual) {
      throw new UsageError(`${branch} is a branch to merge into, and not one to push to`, {
        remedy: "Give another --branch.",
      });
    }
    await checkAgainstBase(work, commit, `${remote}/${base}`, emit);
    for (const caution of report.work.cautions) emit({ type: "warning", text: caution });
    const isRewritten = report.work.behind?.rewritten === true;
    const flagged = [...report.flagged, ...(await undoneWorkflowChanges(work, commit, report.flagged))];
    if (!(await options.confirm(flagged, isRewritten))) throw new SandboxError("nothing was pushed");
    await pushCommit(repository, remote, commit, branch);

    const body = withReport(open?.body ?? "", pulls.escape(pullBody(report)));
    if (open) await pulls.update(open, { body, title, base: options.base });
    const { number, url, draft } =
      open ?? (await openPull(pulls, { branch, base, title: title ?? pulls.escape(pullTitle(report)), body }));
    if (!open && !draft)
      emit({ type: "warning", text: `${service} has no drafts in ${tracker.repository}, so it is open for review` });
    const result = open ? "updated" : "opened";
    return { name, result, number, url, draft, branch, base, commit, flagged };
  } finally {
    await pulls.dispose();
  }
}

/** Only the CAs and the servers are needed of the config, so a mistake in the project's file must not hold finished work back. */
function usableConfig(repository: Repository, env: NodeJS.ProcessEnv, emit: Emit): Promise<Config> {
  return loadConfig(repository, env).catch(async (error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    const usersOwn = await loadConfig(undefined, env);
    emit({ type: "warning", text: `going on without the project's config: ${messageOf(error)}` });
    return usersOwn;
  });
}

/** The last good commit, or the user's own on top of it. */
async function commitToPush({ repository, name, inputs: { good } }: FetchedWork, emit: Emit): Promise<string> {
  const tip = await commitOf(repository, `refs/heads/${branchOf(name)}`);
  if (!tip || tip === good || !(await isAncestor(repository, good, tip))) return good;
  const commits = count(await countCommits(repository, good, tip), "commit");
  emit({ type: "warning", text: `${branchOf(name)} also has ${commits} that the sandbox has not checked` });
  return tip;
}

/** A push publishes every commit, and the report looks only at what they add up to. */
async function undoneWorkflowChanges({ repository, inputs }: FetchedWork, tip: string, known: Flag[]): Promise<Flag[]> {
  const changes = await workflowChanges(repository, [inputs.base], tip, filesThatRun());
  return changes
    .filter(({ path }) => !known.some((flag) => flag.kind === "runs" && flag.path === path))
    .map(({ path, commit }) => {
      const what = `${shortHash(commit)} changes this CI workflow, and a later commit takes that back`;
      return { kind: "other", path, what, tasks: [] };
    });
}

async function checkAgainstBase(work: FetchedWork, commit: string, base: string, emit: Emit): Promise<void> {
  const { repository, name, inputs } = work;
  const known = await commitOf(repository, `refs/remotes/${base}`);
  if (commit === inputs.base) throw new SandboxError(`${name} has no new commit to push`);
  if (!known) return;
  if (await isAncestor(repository, commit, known))
    throw new SandboxError(`${base} has all the finished work of ${name}`);
  if (await isMerged(repository, { tip: commit, base: inputs.base }, known))
    emit({ type: "warning", text: `${base} has all this work already, squashed or rebased` });
  const own = await countCommits(repository, known, inputs.base);
  if (own > 0) emit({ type: "warning", text: `this also pushes ${count(own, "commit")} of yours that ${base} lacks` });
}
