import { namesWithFolder, openRepository } from "../../git/repository.js";

/** The sandboxes that the repository has or has had, by their folders in .git/sandbox. It asks no engine. */
export async function knownNames(cwd: string): Promise<string[]> {
  return (await namesWithFolder(await openRepository(cwd))).filter((name) => /^[a-z0-9-]+$/.test(name));
}
