import { join } from "node:path";
import { tarStream } from "../../../base/archive.js";
import { list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { isStored, lfsStore, listLfsFiles } from "../../../git/lfs.js";
import { headCommit, packHistory } from "../../../git/pack.js";
import type { Repository } from "../../../git/repository.js";
import { listSubmodules, type Submodule } from "../../../git/submodules.js";
import { objectPath } from "../../../wire/lfs.js";
import type { Inventory } from "../../../wire/replies.js";
import type { BasicSandbox } from "../sandbox.js";
import { upload } from "./upload.js";

// What a commit names but does not hold.

export type Content = { commit: string; submodules: Submodule[]; largeFiles: { path: string; oid: string }[] };

/** What the sandbox has, and what the host's HEAD names. */
export type RepositoryStates = { inventory: Inventory; head: Content };

export async function headContent(repository: Repository): Promise<Content> {
  return contentOf(repository, await headCommit(repository));
}

export async function contentOf(repository: Repository, commit: string): Promise<Content> {
  const [submodules, largeFiles] = await together(listSubmodules(repository, commit), listLfsFiles(repository, commit));
  return { commit, submodules, largeFiles };
}

/** Sends what the sandbox lacks of all that its base names. */
export async function sendContent(
  sandbox: BasicSandbox,
  base: string,
  { inventory, head }: RepositoryStates,
): Promise<void> {
  const content = base === head.commit ? head : await contentOf(sandbox.repository, base);
  await sendSubmodules(sandbox, content, inventory.workspace?.submodules ?? {});
  await sendLargeFiles(sandbox, content, inventory.lfs);
}

/** Does the same for each other member that is running. It is safe during a run. */
export async function sendContentToMembers(sandbox: BasicSandbox, commit: string, head: Content): Promise<void> {
  const content = commit === head.commit ? head : await contentOf(sandbox.repository, commit);
  if (content.submodules.length + content.largeFiles.length === 0) return;
  const send = async (member: BasicSandbox) => {
    const inventory = await (await member.liveRunner())?.ask("inventory", {});
    if (inventory?.workspace) await sendContent(member, commit, { inventory, head: content });
  };
  const members = await sandbox.engine.members(sandbox.identity);
  await together(...members.map((member) => send(sandbox.member(member))));
}

async function sendSubmodules(sandbox: BasicSandbox, { submodules }: Content, has: Record<string, string>) {
  const missing: string[] = [];
  for (const { path, head, root } of submodules) {
    if (has[path] === head) continue;
    if (!root) {
      missing.push(path);
      continue;
    }
    const { shallow, ...pack } = await packHistory({ root }, head);
    await upload(sandbox, "submodule", { path, head, shallow }, pack);
    if ((await listLfsFiles({ root }, head)).length === 0) continue;
    sandbox.warn(`the Git LFS files of the submodule ${path} are in the sandbox only as pointers`);
  }
  if (missing.length === 0) return;
  const text = `the content of these submodules is not in the sandbox: ${list(missing, 5)}. Run \`git submodule update --init --recursive\` here, and \`up\` again`;
  sandbox.warn(text);
}

async function sendLargeFiles(sandbox: BasicSandbox, { largeFiles }: Content, has: string[]): Promise<void> {
  const inSandbox = new Set(has);
  const wanted = largeFiles.filter(({ oid }) => !inSandbox.has(oid));
  if (wanted.length === 0) return;
  const store = await lfsStore(sandbox.repository);
  const here = new Set(wanted.map(({ oid }) => oid).filter((oid) => isStored(store, oid)));
  const members = [...here].map(objectPath).map((name) => ({ name, source: join(store, name) }));
  if (members.length > 0) await upload(sandbox, "lfs", {}, tarStream(members));

  const missing = wanted.filter(({ oid }) => !here.has(oid)).map(({ path }) => path);
  if (missing.length === 0) return;
  const text = `these Git LFS files are in the sandbox only as pointers: ${list(missing, 5)}. Run \`git lfs fetch\` here, and \`up\` again`;
  sandbox.warn(text);
}
