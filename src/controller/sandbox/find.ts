import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { UsageError } from "../../base/errors.js";
import { connectEngine } from "../../engines/connect.js";
import type { Engine, Observed } from "../../engines/engine.js";
import { tryGit } from "../../git/git.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { refuseElsewhere, warnOfElsewhere } from "./elsewhere.js";
import { checkName, defaultName } from "./name.js";
import { type Context, Sandbox } from "./sandbox.js";

/** The sandboxes of this repository, by name. It warns of those on another engine, or only of the one that is `meant`. */
export async function listSandboxes(context: Context, meant?: string): Promise<Sandbox[]> {
  const { engine, repository, sandboxes } = await listWithEngine(context);
  await warnOfElsewhere(engine, repository, context.emit, meant);
  return sandboxes;
}

export async function listWithEngine(
  context: Context,
): Promise<{ engine: Engine; repository: Repository; sandboxes: Sandbox[] }> {
  const repository = await openRepository(context.cwd);
  const engine = await connectEngine(context);
  const names = (await engine.list(repository.id)).map((observed) => checkFormat(observed).identity.name);
  return { engine, repository, sandboxes: names.map((name) => new Sandbox(engine, repository, name, context)) };
}

/** Their names alone, which those of a release with another format have too. */
export async function listNames(context: Context): Promise<string[]> {
  const repository = await openRepository(context.cwd);
  return (await (await connectEngine(context)).list(repository.id)).map(({ identity }) => identity.name);
}

/** The sandbox of this name. With no name it is the only one or, of several, the current branch's. */
export async function findSandbox(context: Context, name: string | undefined): Promise<Sandbox> {
  if (name !== undefined) checkName(name);
  const repository = await openRepository(context.cwd);
  const engine = await connectEngine(context);
  const all = await engine.list(repository.id);
  const nameOf = ({ identity }: Observed) => identity.name;
  const meant = name === undefined ? preferBranch(all, repository, nameOf) : all.filter((one) => nameOf(one) === name);
  if (meant.length === 0) await refuseElsewhere(engine, repository, name);
  return new Sandbox(engine, repository, nameOf(checkFormat(onlyOne(meant, name, all.map(nameOf)))), context);
}

/** Narrows sandboxes to the one that `up` would take on the current branch, if that is among them. */
export function preferBranch<T>(all: T[], repository: Repository, nameOf: (one: T) => string): T[] {
  const own = all.filter((one) => nameOf(one) === defaultName(repository));
  return own.length > 0 ? own : all;
}

/** The one sandbox that a command can mean. `known` are shown where there is none, or more than one. */
export function onlyOne<T>([found, another]: T[], name: string | undefined, known: string[]): T {
  if (found && !another) return found;
  const detail = known.join("\n");
  if (found) {
    const remedy = "None of them is named after the current branch, so name one.";
    throw new UsageError("this repository has several sandboxes", { detail, remedy });
  }
  throw new UsageError(
    `this repository has no sandbox${name === undefined ? "" : ` named ${name}`}`,
    detail ? { detail: `It has:\n${detail}` } : { remedy: "Make one with: sandbox up" },
  );
}

/** What the engine knows of the sandbox. Undefined where it does not exist. */
export async function observe({ engine, identity }: Sandbox): Promise<Observed | undefined> {
  const found = (await engine.list(identity.repository)).find((other) => other.identity.name === identity.name);
  return found && checkFormat(found);
}

export function checkFormat(observed: Observed): Observed {
  if (!observed.isForeign) return observed;
  const message = `the sandbox ${observed.identity.name} was made by a release that keeps its data in another form`;
  throw new UsageError(message, { remedy: "Use that release, or a newer one." });
}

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
