import { createReadStream, createWriteStream, mkdirSync, readdirSync, statSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { readStored } from "../../../base/stored.js";
import { AGENT_HOME, STATE, WORKSPACE } from "../../../wire/paths.js";
import { isMounted } from "../mounted.js";
import { runTool } from "../process/tool.js";
import { store } from "../store.js";
import { writeFile } from "./files.js";
import { existingObjects, git, revisionInput } from "./git.js";

// The repository is the agent's, and one `rm -rf` would take the night's work. So root keeps a copy, as git packs.

const FOLDER = `${STATE}/backup`;
const MANIFEST = `${FOLDER}/manifest.json`;

const manifestSchema = z.object({
  v: z.literal(1),
  packs: z.number(),
  shallow: z.array(z.string()),
  refs: z.record(z.string(), z.string()),
});

/** The files of the backup's packs, the commits whose parents they lack, and the branch's tip. */
export function backedUpHistory(): { packs: string[]; shallow: string[]; tip: string } {
  const { packs, shallow, refs } = readManifest();
  const [tip = ""] = Object.values(refs);
  return { packs: Array.from({ length: packs }, (_, number) => `${FOLDER}/${number}.pack`), shallow, tip };
}

function readManifest(): z.infer<typeof manifestSchema> {
  return readStored(MANIFEST, manifestSchema) ?? { v: 1, packs: 0, shallow: [], refs: {} };
}

function newPack(number: number): Writable {
  mkdirSync(FOLDER, { recursive: true });
  return createWriteStream(`${FOLDER}/${number}.pack`, { flush: true });
}

/** Starts the backup with the host's pack. */
export async function backUpBase(pack: Readable, branch: string, head: string, shallow: string[]): Promise<void> {
  await pipeline(pack, newPack(0));
  store(MANIFEST, { v: 1, packs: 1, shallow, refs: { [`refs/heads/${branch}`]: head } });
}

/** Notes further commits whose parents the host's shallow clone lacks. */
export async function addShallowEnds(ends: string[]): Promise<void> {
  const manifest = readManifest();
  const shallow = [...new Set([...manifest.shallow, ...ends])];
  if (shallow.length === manifest.shallow.length) return;
  await writeFile(".git/shallow", `${shallow.join("\n")}\n`);
  store(MANIFEST, { ...manifest, shallow });
}

export async function backUp(ref: string, commit: string): Promise<void> {
  const manifest = readManifest();
  if (manifest.refs[ref] === commit) return;
  const known = Object.values(manifest.refs);
  await writePack(manifest.packs, commit, known).catch(async (error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    // The agent may have pruned a commit that no ref holds any more.
    await writePack(manifest.packs, commit, await existingObjects(known));
  });
  store(MANIFEST, { ...manifest, packs: manifest.packs + 1, refs: { ...manifest.refs, [ref]: commit } });
}

async function writePack(number: number, commit: string, without: string[]): Promise<void> {
  const output = newPack(number);
  const input = revisionInput([commit], without);
  const packed = git(["pack-objects", "--quiet", "--revs", "--stdout"], { input, output });
  const written = finished(output);
  await Promise.all([packed.finally(() => output.end()), written]);
}

async function moveRepositoryAside(aside: string): Promise<void> {
  // In a mounted tree .git is a volume that hides the user's, and can only be emptied.
  const [folder, names] = isMounted() ? [`${WORKSPACE}/.git`, "*"] : [WORKSPACE, ".git"];
  await runTool(["chmod", "u+rwx", folder], { cwd: "/" });
  const found = ["find", folder, "-mindepth", "1", "-maxdepth", "1", "-name", names];
  const makeFolder = isMounted() ? ["-exec", "mkdir", "-p", aside, ";"] : [];
  await runTool([...found, ...makeFolder, "-exec", "mv", "{}", aside, ";"]);
}

/** A folder that the agent has made unreadable to root does not count as empty. */
function isEmpty(folder: string): boolean {
  return (statSync(folder).mode & 0o004) !== 0 && readdirSync(folder).length === 0;
}

/** Makes the repository afresh from the backup, and by default leaves the tree alone. Returns where the old one went. */
export async function restoreRepository(branch: string, { checkOut = false } = {}): Promise<string> {
  const { shallow, refs } = readManifest();
  const aside = `${AGENT_HOME}/damaged-git-${Date.now()}`;
  if (!isEmpty(WORKSPACE)) await moveRepositoryAside(aside);
  const format = Object.values(refs)[0]?.length === 64 ? "sha256" : "sha1";
  await runTool(["git", "init", "--quiet", `--initial-branch=${branch}`, `--object-format=${format}`]);
  if (shallow.length > 0) await writeFile(".git/shallow", `${shallow.join("\n")}\n`);
  for (const pack of backedUpHistory().packs) await git(["index-pack", "--stdin"], { input: createReadStream(pack) });
  await git(["update-ref", "--stdin"], {
    input: Object.entries(refs)
      .map(([ref, hash]) => `update ${ref} ${hash}\n`)
      .join(""),
  });
  await git(checkOut ? ["reset", "--quiet", "--hard"] : ["read-tree", "HEAD"]);
  return aside;
}
