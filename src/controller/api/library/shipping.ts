import * as z from "zod";
import { SandboxError, UsageError } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import type { Flag } from "../../../report/report.js";
import { describeRisk, listRisks, needsApproval } from "../../../report/risks.js";
import * as api from "../shipping.js";
import type {
  Approval,
  Merge,
  MergeOptions,
  PruneOptions,
  Pruning,
  PullRequest,
  PullRequestOptions,
  Rejection,
  RejectOptions,
  Sync,
  SyncOptions,
} from "../shipping-types.js";
import { abortedBy, flag, parseOptions, text } from "./options.js";
import { isPublic } from "./public-events.js";

const approve = z.custom<Approval>((value) => typeof value === "function").optional();

/** Brings the finished work, the backlog's statuses and the feedback into the current branch, or changes nothing. */
export async function merge(options: MergeOptions = {}): Promise<Merge> {
  const { onEvent, signal, ...rest } = options;
  const shape = { dryRun: flag, ifReady: flag, verify: flag, sign: flag, wait: text, approve };
  const [target, given] = parseOptions("merge", shape, rest);
  const confirm = async ({ flagged, flaggedTasks, verdict, cautions }: Merge) => {
    signal?.throwIfAborted();
    for (const text of verdict === "look" ? cautions : []) target.emit({ type: "warning", text });
    const byRunner = flaggedTasks.map(({ task, what }) => ({ task, flags: [what] }));
    const risks = listRisks(byRunner, flagged, () => []);
    return !given.dryRun && requireApproval(risks, given.approve, "merged", target.emit);
  };
  return api.merge(target, { ...given, confirm, asking: askingOf({ onEvent, signal, wait: given.wait }) });
}

/** Brings the sandbox up to your branch, and checks the result. Outside a run, it rejects on a conflict or a red check. */
export async function sync(options: SyncOptions = {}): Promise<Sync> {
  const { approve, onEvent, signal, ...rest } = options;
  const [target, { wait }] = parseOptions("sync", { wait: text }, rest);
  return api.sync(target, askingOf({ approve, onEvent, signal, wait }));
}

/** Takes a task's changes back off the sandbox's branch, checks the rest, and reopens the task. */
export async function reject(options: RejectOptions): Promise<Rejection> {
  const { approve, onEvent, signal, withDependants, ...rest } = options;
  const words = z.string().trim().min(1);
  const [target, { wait, ...given }] = parseOptions("reject", { task: words, why: words, wait: text }, rest);
  const confirm = async (dependants: string[]) =>
    (typeof withDependants === "function" ? await withDependants(dependants) : withDependants) === true;
  const rejecting = { ...given, confirm, dependantsOption: "pass `withDependants`" };
  return api.reject(target, rejecting, askingOf({ approve, onEvent, signal, wait }));
}

function askingOf({ approve, onEvent, signal, wait }: SyncOptions): () => api.Asking {
  signal?.throwIfAborted();
  return () => ({
    wait,
    interruptible: abortedBy(signal),
    approve: async (lines) => (await approve?.(lines)) === true,
    onEvent: (event) => isPublic(event) && onEvent?.(event),
  });
}

/** Pushes the finished work, and opens a draft pull request with the report, or updates the one that is open. */
export async function pr(options: PullRequestOptions = {}): Promise<PullRequest> {
  const [target, given] = parseOptions("pr", { remote: text, branch: text, base: text, title: text, approve }, options);
  return api.pr(target, { ...given, confirm: (risks) => requireApproval(risks, given.approve, "pushed", target.emit) });
}

/** Removes the idle and stopped sandboxes whose work is merged, and leftovers. It does not ask. */
export async function prune(options: PruneOptions = {}): Promise<Pruning> {
  const [context, { all = false, dryRun }] = parseOptions("prune", { all: flag, dryRun: flag }, options);
  if ("name" in options) throw new UsageError("prune takes no name", { remedy: "For one sandbox, call remove." });
  return api.prune(context, all, async ({ candidates }) => (dryRun ? undefined : candidates));
}

/** The CLI shows the risky changes. A library shows nothing, so its caller has to have looked at them. */
async function requireApproval(risks: Flag[], ask: Approval | undefined, verb: string, emit: Emit): Promise<true> {
  if (risks.length === 0 || (await ask?.(risks)) === true) return true;
  if (ask || risks.some(needsApproval)) {
    throw new SandboxError(`nothing was ${verb}, because the flagged changes are not approved`, {
      detail: risks.map(describeRisk).join("\n"),
      remedy: "Pass `approve`, which is asked with them and must give true.",
    });
  }
  for (const risk of risks) emit({ type: "warning", text: describeRisk(risk) });
  return true;
}
