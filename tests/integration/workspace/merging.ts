import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { mergeWork } from "../../../src/controller/ship/merge/merge.js";
import { openRepository } from "../../../src/git/repository.js";
import type { Project } from "../../support/project.js";
import { projectWith } from "../config/planning.js";

type Files = Record<string, string>;

export async function hostWith(files: Files) {
  const host = await projectWith(files);
  vi.stubEnv("HOME", host.home);
  vi.stubEnv("XDG_CONFIG_HOME", join(host.home, ".config"));
  return host;
}

/** Commits as a sandbox would, on top of the first commit. `more` is given the folder and a git in it. */
export async function worked(host: Project, name: string, files: Files, more?: (folder: string, git) => unknown) {
  const folder = join(host.root, name);
  const git = (...args: string[]) => host.git("-C", folder, ...args);
  const base = await host.git("rev-list", "--max-parents=0", "HEAD");
  await host.git("worktree", "add", "--quiet", "-b", `sandbox/${name}`, folder, base);
  host.write(Object.fromEntries(Object.entries(files).map(([path, text]) => [`../${name}/${path}`, text])));
  await more?.(folder, git);
  await git("add", "--all", "--force");
  await git("commit", "--quiet", "--allow-empty", "--message", `Work of ${name}`);
  const good = await git("rev-parse", "HEAD");
  rmSync(folder, { recursive: true });
  await host.git("worktree", "prune");
  mkdirSync(join(host.path, ".git/sandbox", name), { recursive: true });

  const encoded = (version: Files) => Object.entries(version).map(([path, text]) => [path, btoa(text)]);
  const work = {
    good,
    handover: { v: 1, base, good, flagged: [], backlog: undefined },
    backlog(path: string, sent: Files, now: Files) {
      work.handover.backlog = { path, sent: encoded(sent), now: encoded(now) };
      return work;
    },
    merge: async (confirm = async () => true, cwd = host.path) =>
      mergeWork(await openRepository(cwd), name, work.handover, { confirm }),
    /** What the user is told. Throws if the merge goes through, or changes anything. */
    async refusal() {
      const before = await stateOf(host);
      const told = await work.merge().then(() => undefined, explain);
      if (told === undefined) throw new Error("it was not refused");
      if ((await stateOf(host)) !== before) throw new Error(`something has changed: ${told}`);
      return told;
    },
  };
  return work;
}

export async function stateOf(host: Project) {
  const [head, index, listed] = await Promise.all([
    host.git("rev-parse", "HEAD"),
    host.git("ls-files", "--stage"),
    host.git("ls-files", "-z", "--cached", "--others"),
  ]);
  const contents = listed.split("\0").map((path) => {
    try {
      return [path, readFileSync(join(host.path, path), "utf8")];
    } catch (error) {
      return [path, error.code];
    }
  });
  return JSON.stringify([head, index, contents]);
}
