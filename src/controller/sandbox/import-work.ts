import type { Readable } from "node:stream";
import { type BranchMove, followTip, rebuiltRef } from "../../git/branch.js";
import { commitOf, countCommits, git, isAncestor } from "../../git/git.js";
import { branchOf, sandboxRef } from "../../git/names.js";
import { importPack } from "../../git/quarantine.js";
import { listRefs } from "../../git/refs.js";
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
    const all = new Map([...wanted, ...(await refsOfSync(repository, name, exported))]);
    await moveRefs(repository, name, all, wanted.has("head") ? ["wip"] : []);
    if (base && good && exported.handover) await saveMergeInputs(folder, { base, good, ...exported.handover });
    // A sandbox without work gets no branch, but one that it has goes on following it.
    const hasBranch = checked > 0 || (await commitOf(repository, `refs/heads/${branch}`)) !== undefined;
    const move: BranchMove = good && hasBranch ? await followTip(repository, name, good) : { moved: false };
    const followed = checked > 0 || move.moved ? move : { moved: false };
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

/** Only a sync moves the base. If the tip that was last fetched is then no part of the branch, it has been rebuilt. */
async function refsOfSync(repository: Repository, name: string, { base, good = base }: Export) {
  const known = await refsOf(repository, name);
  const [oldBase, old] = [known.get("base"), known.get("good")];
  if (!base || !good || !oldBase || oldBase === base) return [];
  const refs: [string, string][] = [["base", base]];
  if (old && !(await isAncestor(repository, old, good))) refs.push([rebuiltRef(old), old]);
  return refs;
}

/** By the ref's name below refs/sandbox/NAME/. */
async function refsOf(repository: Repository, name: string): Promise<Map<string, string>> {
  const prefix = sandboxRef(name, "");
  return new Map([...(await listRefs(repository, prefix))].map(([ref, commit]) => [ref.slice(prefix.length), commit]));
}

/**
 * One transaction, which also deletes those of the `passing` refs that are not wanted. A tip that it would leave behind
 * gets a ref under kept/, which unlike a reflog never expires.
 */
export async function moveRefs(
  repository: Repository,
  name: string,
  wanted: Map<string, string>,
  passing: string[] = [],
): Promise<void> {
  const before = await refsOf(repository, name);
  const changes = new Map<string, string | undefined>([...wanted].filter(([ref, tip]) => before.get(ref) !== tip));
  for (const ref of passing) if (before.has(ref) && !wanted.has(ref)) changes.set(ref, undefined);
  for (const [ref, tip] of [...changes]) {
    const old = before.get(ref);
    if (!old || wanted.has(rebuiltRef(old)) || (tip && (await isAncestor(repository, old, tip)))) continue;
    changes.set(`kept/${ref.replace("/", "-")}-${old}`, old);
  }
  if (changes.size === 0) return;
  const commands = [...changes].map(([ref, tip]) =>
    tip ? `update ${sandboxRef(name, ref)} ${tip}\n` : `delete ${sandboxRef(name, ref)}\n`,
  );
  await git(repository, ["update-ref", "--stdin"], { input: commands.join("") });
}
