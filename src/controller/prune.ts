import { messageOf, SandboxError } from "../base/errors.js";
import { count } from "../base/format.js";
import { together } from "../base/together.js";
import { connectEngine } from "../engines/connect.js";
import { isUnlanded, sandboxRef } from "../git/names.js";
import { deleteRef, isOnABranch, mergedRefs } from "../git/refs.js";
import { openRepository } from "../git/repository.js";
import { commitCount } from "../report/phrases.js";
import { isAnswered, isAsking } from "../run/blocks.js";
import type { RunSummary } from "../run/summary.js";
import type { Candidate, Prunable, PrunePlan, Spared } from "./api/results.js";
import type { Pruning } from "./api/shipping-types.js";
import type { Work } from "./api/types.js";
import { removeLocked } from "./sandbox/down.js";
import { fetchWork } from "./sandbox/fetch.js";
import { findOtherOwner, listSandboxes, observe } from "./sandbox/find.js";
import type { Context, Sandbox } from "./sandbox/sandbox.js";
import { readSummary } from "./sandbox/status.js";
import { withLock } from "./store/lock.js";

/** Removes what `choose` picks from the plan. Where it returns undefined, the candidates are only listed. */
export async function prune(
  context: Context,
  all: boolean,
  choose: (plan: PrunePlan) => Promise<Candidate[] | undefined>,
): Promise<Pruning> {
  const plan = await planPrune(context, all);
  const chosen = await choose(plan);
  return { items: chosen ? await removeAll(chosen) : plan.candidates.map(listed), spared: plan.spared };
}

/** Finds what this repository no longer needs. `all` adds what is the whole engine's, but never another repository's sandboxes. */
async function planPrune(context: Context, all: boolean): Promise<PrunePlan> {
  const repository = await openRepository(context.cwd);
  const engine = await connectEngine(context);
  const candidates: Candidate[] = await engine.leftovers(all ? undefined : repository.id);
  const spared: Spared[] = [];
  const sandboxes = await listSandboxes(context);
  const finished: Candidate[] = [];
  for (await using sandbox of sandboxes) {
    const judged = await judgeSandbox(sandbox);
    if ("remove" in judged) finished.push(judged);
    else spared.push(judged);
  }
  const sizes = await engine.diskUsage(finished.map(({ name }) => ({ repository: repository.id, name })));
  candidates.push(...finished.map((candidate, index) => ({ ...candidate, bytes: sizes[index] ?? null })));
  const existing = sandboxes.map(({ identity }) => identity.name);
  for (const spent of await mergedRefs(repository, existing)) {
    const remove = () => deleteRef(repository, spent);
    candidates.push({ kind: "ref", name: spent.ref, why: "a branch has its commits", bytes: null, remove });
  }
  const images = await engine.images.unused();
  return { candidates: all ? [...candidates, ...images] : candidates, spared, unusedImages: all ? [] : images };
}

function listed({ kind, name, why, bytes }: Prunable): Pruning["items"][number] {
  return { kind, name, why, bytes, removed: false };
}

/** One that fails does not hold back the others. */
async function removeAll(candidates: Candidate[]): Promise<Pruning["items"]> {
  const results: Pruning["items"] = [];
  for (const candidate of candidates) {
    const outcome = await candidate.remove().then(
      () => ({ removed: true }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    results.push({ ...listed(candidate), ...outcome });
  }
  return results;
}

type Verdict = { goes: boolean; why: string };

/** Fetches from a sandbox with no run going on, to see whether it has anything that the user's branches lack. */
async function judgeSandbox(sandbox: Sandbox): Promise<Candidate | Spared> {
  const { name } = sandbox;
  const { goes, why } = await verdictOn(sandbox).catch((error: unknown) => {
    return { goes: false, why: `it cannot be read: ${messageOf(error)}` };
  });
  if (!goes) return { name, why };
  const remove = () =>
    withLock(sandbox, "containers", async () => {
      await using _ = sandbox;
      const now = await verdictOn(sandbox);
      if (!now.goes) throw new SandboxError(now.why);
      await withLock(sandbox, "volumes", () => removeLocked(sandbox, false));
    });
  return { kind: "sandbox", name, why, bytes: null, remove };
}

async function verdictOn(sandbox: Sandbox): Promise<Verdict> {
  const [observed, active] = await together(observe(sandbox), sandbox.activeRun());
  if (active) return { goes: false, why: active.run > 0 ? "a run is going on" : "it is busy with setup or checks" };
  const owner = await findOtherOwner(sandbox.repository, observed);
  if (owner) return { goes: false, why: `it belongs to another copy of this folder: ${owner.root}` };
  const isUp = observed?.agent?.isRunning;
  const fetched = await fetchWork(sandbox);
  if (!fetched) return { goes: true, why: "it was never finished, and has no workspace" };
  const summary = await readSummary(sandbox);
  const why = (await unmerged(sandbox, fetched)) ?? (summary && unfinished(summary));
  if (why) return { goes: false, why };
  // After a sync, the merged commits are the sandbox's base, and only its tasks tell of them.
  const hasWorked = fetched.checked > 0 || summary?.tasks.some(({ worked }) => worked);
  if (
    hasWorked &&
    fetched.checked === 0 &&
    !(await isOnABranch(sandbox.repository, { tip: sandboxRef(sandbox.name, "good") }))
  ) {
    return { goes: false, why: "its work was merged, but none of your branches has it any more" };
  }
  if (hasWorked) return { goes: true, why: `${isUp ? "idle" : "stopped"}, and its work is merged` };
  // Someone has set it up, and may be about to use it.
  if (isUp) return { goes: false, why: "it is up, and has done no work yet" };
  return { goes: true, why: "stopped, with no commit to merge" };
}

function unfinished({ state, tasks }: RunSummary): string | undefined {
  if (state !== "finished") return "its run was interrupted";
  const asking = tasks.find(isAsking);
  if (asking) return `${asking.id} waits for your answer to a question`;
  const answered = tasks.find((task) => task.status === "open" && isAnswered(task));
  return answered && `your answer to ${answered.id} waits for the next run`;
}

async function unmerged({ repository, identity }: Sandbox, fetched: Work): Promise<string | undefined> {
  const { checked, unchecked, wip, rescues } = fetched;
  const base = sandboxRef(identity.name, "base");
  // That HEAD has them is not enough: the user may have checked the sandbox's branch out, to try it.
  if (checked > 0 && !(await isOnABranch(repository, { tip: sandboxRef(identity.name, "good"), base }))) {
    return `it has ${commitCount(checked, fetched.allChecked)}, not all merged`;
  }
  if (unchecked > 0) return `it has ${count(unchecked, "unchecked commit")}`;
  if (wip) return "it has uncommitted changes";
  for (const tip of rescues.filter(isUnlanded)) {
    if (!(await isOnABranch(repository, { tip, base, exact: true }))) return `it has work that has not landed: ${tip}`;
  }
  return undefined;
}
