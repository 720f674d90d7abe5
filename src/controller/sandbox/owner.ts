import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Observed } from "../../engines/engine.js";
import { tryGit } from "../../git/git.js";
import { openRepository, type Repository } from "../../git/repository.js";
import type { Sandbox } from "./sandbox.js";

/**
 * A copy of a folder has the same repository id, and so finds the same sandboxes. Gives the repository in which the
 * sandbox was made, if that is another one and is still there. A folder that was moved has left none behind.
 */
export async function findOtherOwner(
  repository: Repository,
  observed: Observed | undefined,
): Promise<Repository | undefined> {
  const root = observed?.projectPath;
  if (!root || root === repository.root || !existsSync(join(root, ".git"))) return undefined;
  const common = await tryGit({ root }, ["rev-parse", "--git-common-dir"]);
  if (common.code !== 0) return undefined;
  const gitDir = await realpath(resolve(root, common.stdout));
  const idFile = join(gitDir, "sandbox", "id");
  if (gitDir === repository.gitDir || !existsSync(idFile)) return undefined;
  return (await readFile(idFile, "utf8")).trim() === repository.id ? openRepository(root) : undefined;
}

export async function warnOfOtherOwner(sandbox: Sandbox, observed: Observed | undefined): Promise<void> {
  const owner = await findOtherOwner(sandbox.repository, observed);
  if (owner) sandbox.warn(`${describeOwner(sandbox, owner)}\n${howToSeparate(sandbox)}`);
}

export function describeOwner({ identity }: Sandbox, owner: Repository): string {
  return `${identity.name} was made in ${owner.root}, and this folder shares it because one is a copy of the other`;
}

export function howToSeparate({ repository }: Sandbox): string {
  return `To give this folder sandboxes of its own, delete ${join(repository.gitDir, "sandbox", "id")}`;
}
