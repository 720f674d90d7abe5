import { hasHistory, IN_BRANCH, keptTip, readShallow, sendHistory } from "../landing/repository.js";
import type { Input } from "../operations.js";
import { unpackObjects } from "../workspace/git.js";
import { readRecord } from "../workspace/record.js";
import { type Crew, unlessLost } from "./crew.js";
import type { Member } from "./member.js";

// Commits travel between a member's clone and the coordinator's repository, and never from one member to another.

/** Brings these commits or trees from a worker into the coordinator's repository. */
export async function pull(worker: Member, want: string[]): Promise<void> {
  // A mounted tree may rest on a commit that the user has just made.
  const have = [(await hasHistory(worker.restsOn)) ? worker.restsOn : await keptTip()];
  await worker.read("pack", { want, have }, (pack) => unpackObjects(pack, IN_BRANCH));
}

/** Sends a member all that it needs to rest on a commit, and these further objects. `has` are commits that it has. */
export async function push(
  crew: Crew,
  member: Member,
  restsOn: string,
  { also = [], has = [] }: { also?: string[]; has?: string[] } = {},
): Promise<Pick<Input<"move">, "restsOn" | "base" | "shallow">> {
  const known = [member.restsOn, ...has];
  const want = [restsOn, ...also].filter((hash) => !known.includes(hash));
  if (want.length > 0) await sendHistory(want, known, (pack) => member.write("unpack", pack));
  await shareLargeFiles(crew, member);
  // Worker 1 shares its record with the coordinator, which may change the base before that worker has moved.
  return { restsOn, base: member.id === 1 ? undefined : readRecord().base, shallow: readShallow() };
}

/** A commit holds only a pointer to a Git LFS file, whose content is in the worker that made it. */
export async function shareLargeFiles(crew: Crew, member: Member): Promise<void> {
  for (const holder of crew.workers) {
    const oids = [...holder.lfs].filter((oid) => !member.lfs.has(oid));
    if (oids.length === 0) continue;
    const copy = holder.read("exportLfs", { oids }, async (archive) => {
      await member.write("lfs", archive);
      for (const oid of oids) member.lfs.add(oid);
    });
    await unlessLost(crew, copy);
  }
}
