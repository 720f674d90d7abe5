import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { hasCode, messageOf, SandboxError } from "../base/errors.js";

/** Where git runs. `gitEnv` stands in for this process's environment there. */
export type GitFolder = { root: string; gitEnv?: NodeJS.ProcessEnv };
type Options = { input?: string | Buffer | Readable; env?: NodeJS.ProcessEnv; detached?: boolean };
export type GitResult = { code: number | undefined; stdout: string; stderr: string };

/** With these, reading takes no lock that could block the user's own git, and replacement refs are ignored. */
export const GIT_ENV = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1", GIT_TERMINAL_PROMPT: "0" };

/** Both may name a script in the working tree, which with --mount the agent can write. */
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];

const MAX_OUTPUT_BYTES = 512 * 2 ** 20;

/** Starts git. The caller must read its stdout. */
export function startGit(
  { root, gitEnv = process.env }: GitFolder,
  args: string[],
  { input = "", env = gitEnv, detached }: Options = {},
) {
  const child = spawn("git", [...NO_HOOKS, ...args], { cwd: root, detached, env: { ...env, ...GIT_ENV } });
  // If git stops reading its input, its own exit status and stderr say why.
  child.stdin.on("error", () => child.stdin.destroy());
  if (input instanceof Readable) pipeline(input, child.stdin, () => child.stdin.destroy());
  else child.stdin.end(input);
  const stderr = collect(child.stderr);
  const ended = once(child, "close").then(
    () => {
      const { exitCode, signalCode } = child;
      const why = exitCode === 0 ? "" : `git ended with ${signalCode ?? `exit status ${exitCode}`}`;
      return { code: exitCode ?? undefined, stderr: trimFinalNewline(stderr()) || why };
    },
    (cause: unknown) => {
      const remedy = hasCode(cause, "ENOENT") ? "Install git, and put it on the PATH." : messageOf(cause);
      throw new SandboxError(`cannot run git in ${root}`, { cause, remedy });
    },
  );
  return { stdout: child.stdout, ended };
}

/** Past the limit the pipe is closed, which ends git. */
function collect(output: Readable): () => Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  output.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) output.destroy();
    else chunks.push(chunk);
  });
  return () => {
    if (size > MAX_OUTPUT_BYTES) throw new SandboxError("git printed more than 512 MiB, which is too much to read");
    return Buffer.concat(chunks);
  };
}

function trimFinalNewline(output: Buffer): string {
  return output.toString().replace(/\r?\n$/, "");
}

async function runGit(folder: GitFolder, args: string[], options?: Options) {
  const { stdout, ended } = startGit(folder, args, options);
  const printed = collect(stdout);
  return { ...(await ended), stdout: printed() };
}

/** Runs git on the host, where a failing exit status is an answer. `env` stands in for this process's own. */
export async function tryGit(folder: GitFolder, args: string[], options?: Options): Promise<GitResult> {
  const result = await runGit(folder, args, options);
  return { ...result, stdout: trimFinalNewline(result.stdout) };
}

/** What git prints, where that need not be UTF-8. A failure is thrown, in git's own words. */
export async function gitBytes(folder: GitFolder, args: string[], input?: Options["input"]): Promise<Buffer> {
  const { code, stdout, stderr } = await runGit(folder, args, { input });
  if (code !== 0) throw new SandboxError(`git ${args[0]} failed`, { detail: stderr });
  return stdout;
}

/** What git prints. A failure is thrown, in git's own words. */
export async function git(folder: GitFolder, args: string[], options?: Options): Promise<string> {
  const { code, stdout, stderr } = await tryGit(folder, args, options);
  if (code !== 0) throw new SandboxError(`git ${args[0]} failed`, { detail: stderr });
  return stdout;
}

/** The records of a command that was given `-z`. */
export async function gitRecords(folder: GitFolder, args: string[], options?: Options): Promise<string[]> {
  return (await git(folder, args, options)).split("\0").filter(Boolean);
}

export async function commitOf(folder: GitFolder, revision: string): Promise<string | undefined> {
  const { code, stdout } = await tryGit(folder, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
  return code === 0 ? stdout : undefined;
}

export async function isAncestor(folder: GitFolder, older: string, newer: string): Promise<boolean> {
  return older === newer || (await tryGit(folder, ["merge-base", "--is-ancestor", older, newer])).code === 0;
}

export async function countCommits(folder: GitFolder, from: string, to: string): Promise<number> {
  return Number(await git(folder, ["rev-list", "--count", "--ignore-missing", to, `^${from}`, "--"]));
}

export async function gitSetting(folder: GitFolder, key: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  return (await tryGit(folder, ["config", "--get", key], { env })).stdout.trim() || undefined;
}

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
