import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { explain, UsageError } from "../../../src/base/errors.js";
import { loadConfig } from "../../../src/config/load.js";
import { type Flags, makePlan } from "../../../src/controller/plan/plan.js";
import { openRepository } from "../../../src/git/repository.js";
import { Project } from "../../support/project.js";

export const USER_FILE = "../home/.config/sandbox/config.yaml";
export const TASKS = { "TODO.md": "- [ ] Add a page\n- [x] Add a table\n" };

/** A committed repository that lasts for one test. */
export async function projectWith(files: Record<string, string | object> = {}) {
  const project = await Project.create({ files, env: { ANTHROPIC_API_KEY: "made-up-key" } });
  onTestFinished(() => project.remove());
  return project;
}

export function link(project: Project, path: string, target: string) {
  mkdirSync(dirname(join(project.path, path)), { recursive: true });
  symlinkSync(target, join(project.path, path));
}

export async function configOf(project: Project) {
  return loadConfig(await openRepository(project.path), project.env);
}

type Options = { approve?: (lines: string[]) => Promise<boolean>; env?: NodeJS.ProcessEnv };

export async function planOf(project: Project, flags: Flags = {}, options: Options = {}) {
  const { approve = async () => true, env = project.env } = options;
  const repository = await openRepository(project.path);
  return makePlan({ repository, name: "main", config: await configOf(project), flags, env, approve });
}

export async function loopOf(project: Project, flags: Flags = {}) {
  const { work } = (await planOf(project, flags)).spec;
  if (work.job !== "loop") throw new Error(`the job is ${work.job}`);
  return work;
}

/** All that the user is told, by work that must fail as theirs to mend. */
export async function refusalOf(work: Promise<unknown>) {
  const outcome = await work.catch((error) => error);
  if (outcome instanceof UsageError) return explain(outcome);
  throw outcome instanceof Error ? outcome : new Error("it was not refused");
}

export function textOf(file?: { base64: string }) {
  return Buffer.from(file?.base64 ?? "", "base64").toString();
}
