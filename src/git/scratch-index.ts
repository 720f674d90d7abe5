import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs `work` with a temporary folder, and an environment in which git uses an index there in place of the user's. */
export async function withScratchIndex<T>(
  env: NodeJS.ProcessEnv,
  work: (env: NodeJS.ProcessEnv & { GIT_INDEX_FILE: string }, folder: string) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "sandbox-index-"));
  try {
    return await work({ ...env, GIT_INDEX_FILE: join(folder, "index") }, folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
