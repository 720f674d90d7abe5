import * as z from "zod";
import { SandboxError, UsageError } from "../../base/errors.js";
import type { Flag } from "../../report/report.js";
import { mergeFlags } from "../../report/risks.js";
import { listed, planPrune, prune as removeAll } from "../prune/prune.js";
import { merge as mergeSandbox, requireReady } from "../ship/merge/index.js";
import { openPullRequest } from "../ship/pull-request.js";
import { choice, contextFrom, emitOf, parseOptions } from "./options.js";
import type {
  Approval,
  Merge,
  MergeOptions,
  PruneOptions,
  Pruning,
  PullRequest,
  PullRequestOptions,
} from "./shipping-types.js";

const text = z.string().min(1).optional();
const approve = z.custom<Approval>((value) => typeof value === "function").optional();

/** Brings the finished work, the backlog's statuses and the feedback into the current branch, or changes nothing. */
export async function merge(options: MergeOptions = {}): Promise<Merge> {
  const given = parseOptions("merge", { dryRun: choice, ifReady: choice, approve }, options);
  return mergeSandbox(contextFrom(options), options.name, {
    emit: emitOf(options),
    confirm: async ({ flagged, flaggedTasks, verdict, cautions }) => {
      if (given.ifReady) requireReady({ verdict, cautions });
      for (const text of verdict === "look" ? cautions : []) emitOf(options)({ type: "warning", text });
      const byRunner = flaggedTasks.map(({ task, what }) => ({ task, flags: [what] }));
      return (
        !given.dryRun &&
        approved(
          mergeFlags(byRunner, flagged, () => []),
          given.approve,
          "merged",
        )
      );
    },
  });
}

/** Pushes the finished work, and opens a draft pull request with the report, or updates the one that is open. */
export async function pr(options: PullRequestOptions = {}): Promise<PullRequest> {
  const given = parseOptions("pr", { remote: text, branch: text, base: text, title: text, approve }, options);
  const confirm = (flagged: Flag[]) => approved(flagged, given.approve, "pushed");
  return openPullRequest(contextFrom(options), options.name, { ...given, confirm, emit: emitOf(options) });
}

/** Removes the stopped sandboxes whose work is merged, and leftovers. It does not ask. */
export async function prune(options: PruneOptions = {}): Promise<Pruning> {
  const { all = false, dryRun } = parseOptions("prune", { all: choice, dryRun: choice }, options);
  if ("name" in options) throw new UsageError("prune takes no name", { remedy: "For one sandbox, call remove." });
  const { candidates, spared } = await planPrune(contextFrom(options), all);
  return { items: dryRun ? candidates.map(listed) : await removeAll(candidates), spared };
}

/** A command shows what is flagged. A library shows nothing, so its caller has to have looked. */
async function approved(flagged: Flag[], ask: Approval | undefined, verb: string): Promise<true> {
  if (flagged.length === 0 || (await ask?.(flagged)) === true) return true;
  throw new SandboxError(`nothing was ${verb}, because the flagged changes are not approved`, {
    detail: flagged.map(({ path, what }) => (path === null ? what : `${path}: ${what}`)).join("\n"),
    remedy: "Pass `approve`, which is asked with them and must give true.",
  });
}
