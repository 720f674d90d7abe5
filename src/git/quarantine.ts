import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { SandboxError } from "../base/errors.js";
import { git, tryGit } from "./git.js";
import type { Repository } from "./repository.js";

export const MAX_PACK_BYTES = 2 * 1024 ** 3;

/**
 * Takes in a pack that the agent may have made. Its objects wait in a folder of their own, and join the repository
 * only if all are well formed and every tip is a commit with its whole history.
 */
export async function importPack(
  repository: Repository,
  pack: Readable | undefined,
  tips: string[],
  maxBytes = MAX_PACK_BYTES,
): Promise<void> {
  const objects = join(repository.gitDir, "objects");
  // `git gc` clears away a folder of this name that a killed fetch has left.
  const quarantine = await mkdtemp(join(objects, "tmp_objdir-sandbox-"));
  try {
    await Promise.all([join(quarantine, "info"), join(quarantine, "pack")].map((folder) => mkdir(folder)));
    await writeFile(join(quarantine, "info", "alternates"), "..\n");
    const env = { ...process.env, GIT_OBJECT_DIRECTORY: quarantine };
    if (pack) {
      const args = ["index-pack", "--stdin", "--strict", "--fix-thin", `--max-input-size=${maxBytes}`];
      const { code, stderr } = await tryGit(repository, args, { input: pack, env });
      if (code !== 0) throw refusal(stderr);
    }
    await checkTips(repository, tips, env);
    // Git sees a pack once its index is there, so that goes last.
    const files = await readdir(join(quarantine, "pack"));
    await mkdir(join(objects, "pack"), { recursive: true });
    for (const file of files.sort((a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx")))) {
      await rename(join(quarantine, "pack", file), join(objects, "pack", file));
    }
  } finally {
    await rm(quarantine, { recursive: true, force: true });
  }
}

async function checkTips(repository: Repository, tips: string[], env: NodeJS.ProcessEnv): Promise<void> {
  if (tips.length === 0) return;
  const options = { input: `${tips.join("\n")}\n`, env };
  const types = await git(repository, ["cat-file", "--batch-check=%(objectname) %(objecttype)"], options);
  const wrong = types.split("\n").find((line) => !line.endsWith(" commit"));
  if (wrong) throw refusal(`expected a commit, and got: ${wrong}`);
  const walk = await tryGit(repository, ["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"], options);
  if (walk.code !== 0) throw refusal(walk.stderr);
}

function refusal(detail: string): SandboxError {
  return new SandboxError("the sandbox's commits arrived incomplete or malformed, so none was imported", {
    detail,
    remedy: "They are still in the sandbox. Try `sandbox fetch` again, or look at them with `sandbox shell`.",
  });
}
