import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "../../git/repository.js";

/** Whether a sandbox has the repository's working tree, on whichever engine. */
export async function isMounted({ gitDir }: Repository): Promise<boolean> {
  const folder = join(gitDir, "sandbox");
  return (await readdir(folder)).some((name) => existsSync(join(folder, name, "mount")));
}
