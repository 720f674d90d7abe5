import type { Readable } from "node:stream";
import { commitOf, countCommits, git, isAncestor } from "../../git/git.js";
import { branchOf, sandboxRef } from "../../git/names.js";
import { importPack } from "../../git/quarantine.js";
import { fastForward, listRefs } from "../../git/refs.js";
import { type Repository, sandboxFolder } from "../../git/repository.js";
import type { Export } from "../../wire/replies.js";
import type { Work } from "../api/types.js";
import { saveBacklogCopy, saveFeedback } from "../store/fetched-files.js";
import { whileLocked } from "../store/lock.js";
import { isAllChecked, saveMergeInputs } from "../store/merge-inputs.js";

/** The commits that the sandbox need not send. */
export async function knownCommits(repository: Repository, name: string): Promise<string[]> {
  const [head, refs] = await Promise.all([commitOf(repository, "HEAD"), refsOf(repository, name)]);
  return [...new Set([...(head ? [head] : []), ...refs.values()])];
}

/** Keeps the commit that a sandbox started from, so that its history never has to come back. */
export async function noteBase(repository: Repository, name: string, base: string): Promise<void> {
  await moveRefs(repository, name, new Map([["base", base]]));
}

/** Takes in what a sandbox exported. It touches no working tree, and leaves no earlier commit unreachable. */
export async function importWork(
  repository: Repository,
  name: string,
  exported: Export,
  pack: Readable,
): Promise<Work> {
  const { base, good = base, refs } = exported;
  const wanted = new Map(Object.entries({ ...refs, ...(good && { good }) }));
  await importPack(repository, exported.pack ? pack : undefined, [...wanted.values()]);

  const branch = branchOf(name);
  const checked = base && good ? await countCommits(repository, base, good) : 0;
  const unchecked = good && refs.head ? await countCommits(repository, good, refs.head) : 0;
  const folder = sandboxFolder(repository, name);
  return whileLocked(folder, async () => {
    await moveRefs(repository, name, wanted);
    if (base && good && exported.handover) await saveMergeInputs(folder, { base, good, ...exported.handover });
    const followed = good && checked > 0 ? await fastForward(repository, branch, good) : { moved: false };
    return {
      branch,
      checked,
      allChecked: base && good ? await isAllChecked(repository, { base, good, ...exported.handover }) : undefined,
      ...followed,
      unchecked,
      head: refs.head && sandboxRef(name, "head"),
      wip: refs.wip && !exported.onlyBacklog ? sandboxRef(name, "wip") : undefined,
      rescues: Object.keys(refs).flatMap((ref) => (ref.startsWith("rescue/") ? sandboxRef(name, ref) : [])),
      feedback: await saveFeedback(folder, exported.feedback),
      backlog: await saveBacklogCopy(folder, exported.backlog),
    };
  });
}

/** By the ref's name below refs/sandbox/NAME/. */
async function refsOf(repository: Repository, name: string): Promise<Map<string, string>> {
  const prefix = sandboxRef(name, "");
  return new Map([...(await listRefs(repository, prefix))].map(([ref, commit]) => [ref.slice(prefix.length), commit]));
}

/** One transaction. A tip that it would leave behind gets a ref under kept/, which unlike a reflog never expires. */
async function moveRefs(repository: Repository, name: string, wanted: Map<string, string>): Promise<void> {
  const before = await refsOf(repository, name);
  const changes = new Map<string, string | undefined>([...wanted].filter(([ref, tip]) => before.get(ref) !== tip));
  if (before.has("wip") && wanted.has("head") && !wanted.has("wip")) changes.set("wip", undefined);
  for (const [ref, tip] of [...changes]) {
    const old = before.get(ref);
    if (!old || (tip && (await isAncestor(repository, old, tip)))) continue;
    changes.set(`kept/${ref.replace("/", "-")}-${old}`, old);
  }
  if (changes.size === 0) return;
  const commands = [...changes].map(([ref, tip]) =>
    tip ? `update ${sandboxRef(name, ref)} ${tip}\n` : `delete ${sandboxRef(name, ref)}\n`,
  );
  await git(repository, ["update-ref", "--stdin"], { input: commands.join("") });
}
