import type { SentFile } from "../wire/spec.js";
import { gitRecords, tryGit } from "./git.js";
import type { Repository } from "./repository.js";

const MOST_PATHSPECS = 200;

export function isEnvFile(path: string): boolean {
  return /(^|\/)\.env(\.[^/]*)?$/.test(path);
}

function listFiles(repository: Repository, options: string[], paths: string[], env: NodeJS.ProcessEnv) {
  const pathspecs = paths.length > MOST_PATHSPECS ? [] : paths.map((path) => `:(literal)${path}`);
  return gitRecords(repository, ["ls-files", "-z", ...options, "--", ...pathspecs], { env });
}

/**
 * Finds the files that are private to the user: git-ignored, or inside another repository. An untracked .env always is
 * private, since whoever writes sandbox.yaml can write .gitignore too.
 */
export async function privateFiles(repository: Repository, paths: string[], env: NodeJS.ProcessEnv): Promise<string[]> {
  if (paths.length === 0) return [];
  const [tracked, untracked] = await Promise.all([
    listFiles(repository, ["--cached"], paths, env),
    listFiles(repository, ["--others", "--exclude-standard"], paths, env),
  ]);
  const open = new Set([...tracked, ...untracked.filter((path) => !isEnvFile(path))]);
  return paths.filter((path) => !open.has(path));
}

/** Whether the user's git turns CRLF into LF when it commits. */
export async function convertsLineEnds(repository: Repository, env: NodeJS.ProcessEnv): Promise<boolean> {
  const { stdout } = await tryGit(repository, ["config", "--type=bool-or-str", "--get", "core.autocrlf"], { env });
  return stdout === "true" || stdout === "input";
}

/** Takes out the CRLF that the host's git put in at checkout, which in the sandbox would change every line. */
export async function withCommittedLineEnds(
  repository: Repository,
  files: SentFile[],
  env: NodeJS.ProcessEnv,
): Promise<SentFile[]> {
  if (files.length === 0 || !(await convertsLineEnds(repository, env))) return files;
  const paths = files.map(({ path }) => path);
  const converted = (await listFiles(repository, ["--eol"], paths, env))
    .filter((record) => /^i\/lf +w\/(crlf|mixed) +attr\/(?![^\t]*(eol=crlf|-text))/.test(record))
    .map((record) => record.replace(/^[^\t]*\t/, ""));
  const withLf = (base64: string) => btoa(atob(base64).replaceAll("\r\n", "\n"));
  return files.map((file) => (converted.includes(file.path) ? { ...file, base64: withLf(file.base64) } : file));
}
