import { existsSync } from "node:fs";
import { cp, mkdtemp, readdir, realpath, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { execa } from "execa";
import { assetPath } from "../../assets.js";
import { messageOf, SandboxError, UsageError } from "../../base/errors.js";

/** Copies the example app to a new or empty folder, by default a temporary one, and makes it a git repository. */
export async function copyExample(wanted: string | undefined, env: NodeJS.ProcessEnv): Promise<string> {
  if (wanted && (await isTaken(wanted))) {
    throw new UsageError(`${wanted} is there already, and is not an empty folder`, {
      remedy: "Name a new folder, or none.",
    });
  }
  const folder = wanted ?? (await mkdtemp(join(tmpdir(), "sandbox-demo-")));
  try {
    const filter = (path: string) => basename(path) !== "node_modules";
    await cp(assetPath("assets/examples/php-app"), folder, { recursive: true, filter });
    // npm leaves every .gitignore out of a package.
    await writeFile(join(folder, ".gitignore"), "node_modules/\n");
    await commitAll(folder, env);
  } catch (cause) {
    throw new SandboxError(`cannot make the demo's repository in ${folder}`, { cause, detail: messageOf(cause) });
  }
  return realpath(folder);
}

async function isTaken(path: string): Promise<boolean> {
  return existsSync(path) && (!(await stat(path)).isDirectory() || (await readdir(path)).length > 0);
}

/** Without the user's git settings, so that no hook, signing key or missing name stands in the way. */
async function commitAll(cwd: string, { PATH }: NodeJS.ProcessEnv): Promise<void> {
  const git = execa({ cwd, env: { PATH, GIT_CONFIG_NOSYSTEM: "1" }, extendEnv: false });
  const identity = ["-c", "user.name=sandbox demo", "-c", "user.email=demo@sandbox.invalid"];
  await git`git init --quiet --initial-branch=main`;
  await git`git add --all`;
  await git`git ${identity} commit --quiet --message ${"Start a reading list"}`;
}
