import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.js";
import { openRepository } from "../../git/repository.js";

/** The sandboxes that the repository has or has had, by their folders in .git/sandbox. It asks no engine. */
export async function knownNames(cwd: string): Promise<string[]> {
  const { gitDir } = await openRepository(cwd);
  const entries = (await ifPresent(readdir(join(gitDir, "sandbox"), { withFileTypes: true }))) ?? [];
  return entries.filter((entry) => entry.isDirectory() && /^[a-z0-9-]+$/.test(entry.name)).map(({ name }) => name);
}
