import { messageOf } from "../../base/errors.js";
import { connectEngine } from "../../engines/connect.js";
import { deleteRef, mergedRefs } from "../../git/merged-refs.js";
import { openRepository } from "../../git/repository.js";
import type { Pruning } from "../api/shipping-types.js";
import { listSandboxes } from "../sandbox/find.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Candidate, Prunable, PrunePlan, Spared } from "./item.js";
import { judgeSandbox } from "./sandboxes.js";

/** Finds what this repository no longer needs. `all` adds what is the whole engine's, but never another repository's sandboxes. */
export async function planPrune(context: Context, all: boolean): Promise<PrunePlan> {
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
    candidates.push({
      kind: "ref",
      name: spent.ref,
      why: "a branch has its commits",
      bytes: null,
      remove: () => deleteRef(repository, spent),
    });
  }
  const images = await engine.images.unused();
  return { candidates: all ? [...candidates, ...images] : candidates, spared, unusedImages: all ? [] : images };
}

export function listed({ kind, name, why, bytes }: Prunable): Pruning["items"][number] {
  return { kind, name, why, bytes, removed: false };
}

/** One that fails does not hold back the others. */
export async function prune(candidates: Candidate[]): Promise<Pruning["items"]> {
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
