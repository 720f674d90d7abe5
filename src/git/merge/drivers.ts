import { SandboxError } from "../../base/errors.js";
import { gitConfigEnv } from "../../base/git-settings.js";
import { type GitFolder, gitBytes, gitRecords, tryGit } from "../git.js";
import { type Difference, MODE } from "../objects.js";

// The user's config may name a filter or a merge driver that is a script in the tree, and a merge may bring a new one.

/** Git LFS is installed on the machine, so it is safe to run, and its files may be too large to hold in memory. */
const LFS_FILTER = "lfs";

async function driverSettings(repository: GitFolder): Promise<string[]> {
  const args = ["config", "--name-only", "--get-regexp", "^(filter\\..*|merge\\..*\\.driver)$"];
  const { code, stdout, stderr } = await tryGit(repository, args);
  if (code !== 0 && code !== 1) throw new SandboxError("git config failed", { detail: stderr });
  return stdout.split("\n").filter(Boolean);
}

/** An environment in which git runs no filter but the one named, and a file that has a merge driver is a conflict. */
export async function withoutDrivers(repository: GitFolder, spared?: string): Promise<NodeJS.ProcessEnv> {
  const keys = (await driverSettings(repository)).filter((key) => !spared || !key.startsWith(`filter.${spared}.`));
  const settings = keys.map((key): [string, string] => [key, key.startsWith("merge.") ? "false" : ""]);
  return { ...process.env, ...gitConfigEnv(settings, Number(process.env.GIT_CONFIG_COUNT ?? 0)) };
}

/** Git runs only the Git LFS filter in this environment. Use it while the tree may hold the agent's files. */
export function withInstalledFilters(repository: GitFolder): Promise<NodeJS.ProcessEnv> {
  return withoutDrivers(repository, LFS_FILTER);
}

/** The incoming files that the user's other filters apply to, as those write them. Call it before any file changes. */
export async function readFilteredFiles(repository: GitFolder, changes: Difference[]): Promise<Map<string, Buffer>> {
  const names = (await driverSettings(repository)).flatMap((key) => /^filter\.(.*)\.\w+$/.exec(key)?.[1] ?? []);
  const contents = new Map<string, Buffer>();
  if (names.every((name) => name === LFS_FILTER)) return contents;
  const files = changes.filter(({ after }) => after?.mode === MODE.file || after?.mode === MODE.executable);
  const input = files.map(({ path }) => `${path}\0`).join("");
  // Three records for each file: its path, the attribute's name and its value.
  const found = await gitRecords(repository, ["check-attr", "-z", "--stdin", "filter"], { input });
  for (const [index, { path, after }] of files.entries()) {
    const name = found[index * 3 + 2] ?? "";
    if (!after || name === LFS_FILTER || !names.includes(name)) continue;
    contents.set(path, await gitBytes(repository, ["cat-file", "--filters", `--path=${path}`, after.id]));
  }
  return contents;
}
