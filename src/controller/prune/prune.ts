import { messageOf } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { connect } from "../../engines/docker/client/connection.js";
import { volumeSizes } from "../../engines/docker/client/usage.js";
import { findLeftovers, findUnusedImages } from "../../engines/docker/leftovers.js";
import { openRepository } from "../../git/repository.js";
import { deleteRef, spentRefs } from "../../git/spent-refs.js";
import { listSandboxes, type Place } from "../sandbox/sandbox.js";
import type { Candidate, Prunable, Spared } from "./item.js";
import { judgeSandbox } from "./sandboxes.js";

/** Without `all`, `unusedImages` are apart from `candidates`: every repository shares them, and a build takes minutes. */
export type PrunePlan = { candidates: Candidate[]; spared: Spared[]; unusedImages: Candidate[] };

export type Pruned = Prunable & { removed: boolean; error?: string };

/** Of this repository. `all` adds what is the whole engine's, but never another repository's sandboxes. */
export async function planPrune(place: Place, all: boolean, emit: Emit): Promise<PrunePlan> {
  const repository = await openRepository(place.cwd);
  const engine = await connect(place.env);
  const candidates = await findLeftovers(engine, all ? undefined : repository.id);
  const spared: Spared[] = [];
  const sandboxes = await listSandboxes(place);
  for (const sandbox of sandboxes) {
    const judged = await judgeSandbox(sandbox, emit);
    if ("remove" in judged) candidates.push(judged);
    else spared.push(judged);
  }
  const existing = sandboxes.map(({ identity }) => identity.name);
  for (const spent of await spentRefs(repository, existing)) {
    candidates.push({
      kind: "ref",
      name: spent.ref,
      why: "a branch has its commits",
      bytes: null,
      remove: () => deleteRef(repository, spent),
    });
  }
  const sizes = candidates.some(({ volumes }) => volumes) ? await volumeSizes(engine) : new Map<string, number>();
  for (const candidate of candidates) {
    const known = (candidate.volumes ?? []).flatMap((name) => sizes.get(name) ?? []);
    if (known.length > 0) candidate.bytes = known.reduce((sum, bytes) => sum + bytes);
  }
  const images = await findUnusedImages(engine);
  return { candidates: all ? [...candidates, ...images] : candidates, spared, unusedImages: all ? [] : images };
}

export function listed({ kind, name, why, bytes }: Prunable): Pruned {
  return { kind, name, why, bytes, removed: false };
}

/** One that fails does not hold back the others. */
export async function prune(candidates: Candidate[]): Promise<Pruned[]> {
  const results: Pruned[] = [];
  for (const candidate of candidates) {
    const outcome = await candidate.remove().then(
      () => ({ removed: true }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    results.push({ ...listed(candidate), ...outcome });
  }
  return results;
}
