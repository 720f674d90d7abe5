import { createHash } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract } from "tar-stream";
import { SandboxError } from "../base/errors.js";
import { list } from "../base/format.js";
import { objectPath } from "../wire/lfs.js";
import { type GitFolder, git, gitRecords, gitSetting, tryGit } from "./git.js";
import { MAX_PACK_BYTES } from "./quarantine.js";
import type { Repository } from "./repository.js";

// Pointers and the store are read directly, so this machine needs no git-lfs.

const POINTER = /^(\w+)\nversion https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/gm;
const POINTER_BYTES = { least: 120, most: 400 };

export async function lfsStore(repository: Repository): Promise<string> {
  return resolve(repository.gitDir, (await gitSetting(repository, "lfs.storage", process.env)) ?? "lfs");
}

/** The Git LFS files of a commit. */
export async function listLfsFiles(folder: GitFolder, commit: string): Promise<{ path: string; oid: string }[]> {
  const args = ["grep", "--quiet", "--extended-regexp", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
  if ((await tryGit(folder, args)).code !== 0) return [];
  const small = (await gitRecords(folder, ["ls-tree", "-r", "-l", "-z", commit])).flatMap((entry) => {
    const [, blob = "", size, path = ""] = /^\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    return Number(size) >= POINTER_BYTES.least && Number(size) <= POINTER_BYTES.most ? { blob, path } : [];
  });
  const input = small.map(({ blob }) => `${blob}\n`).join("");
  const contents = await git(folder, ["cat-file", "--batch=%(objectname)"], { input });
  const oids = new Map([...contents.matchAll(POINTER)].map(([, blob, oid]) => [blob, oid]));
  return small.flatMap(({ blob, path }) => {
    const oid = oids.get(blob);
    return oid ? { path, oid } : [];
  });
}

export function isStored(store: string, oid: string): boolean {
  return existsSync(join(store, objectPath(oid)));
}

/** Takes objects from an archive that the agent may have made. Each is filed by its own hash, whatever its name. */
export async function importObjects(store: string, wanted: string[], archive: Readable): Promise<void> {
  await mkdir(join(store, "tmp"), { recursive: true });
  const incoming = await mkdtemp(join(store, "tmp", "sandbox-"));
  const draft = join(incoming, "object");
  const missing = new Set(wanted);
  const entries = extract();
  archive.on("error", (error) => entries.destroy(error)).pipe(entries);
  let bytes = 0;
  try {
    for await (const entry of entries) {
      bytes += entry.header.size ?? 0;
      if (bytes > MAX_PACK_BYTES) break;
      const hash = createHash("sha256");
      const content = Readable.from(entry).map((chunk: Buffer) => {
        hash.update(chunk);
        return chunk;
      });
      await pipeline(content, createWriteStream(draft));
      const oid = hash.digest("hex");
      if (!missing.delete(oid)) continue;
      const file = join(store, objectPath(oid));
      await mkdir(dirname(file), { recursive: true });
      await rename(draft, file);
    }
  } finally {
    await rm(incoming, { recursive: true, force: true });
  }
  if (missing.size === 0) return;
  throw new SandboxError("the commits arrived, but the content of some Git LFS files did not", {
    detail: list([...missing], 5),
    remedy:
      "One fetch takes up to 2 GiB of them, so fetch again. Look for damaged ones with `git lfs fsck` in `sandbox shell`.",
  });
}
