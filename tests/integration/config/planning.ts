import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { explain, UsageError } from "../../../src/base/errors.js";
import { loadConfig } from "../../../src/config/load.js";
import { loadProject } from "../../../src/controller/load/project.js";
import { readRequest, type UpCall, type UpRequest } from "../../../src/controller/load/request.js";
import { makePlan } from "../../../src/controller/plan/plan.js";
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

type Flags = UpCall["flags"];
type Options = Partial<Pick<UpRequest, "approve" | "env" | "job" | "mode">>;

export const DRY_RUN = { mode: "dry-run" } as const;
export const AUDIT = { job: "audit" } as const;
export const ENGINE = {
  version: "28.0.0",
  memory: 8 * 2 ** 30,
  cpus: 4,
  runtimes: ["runc", "runsc"],
  canLimit: { memory: true, pids: true, cpus: true },
};

export async function load(project: Project, flags: Flags = {}, options: Options = {}) {
  const given = { cwd: project.path, env: project.env, approve: async () => true, emit: () => undefined };
  return loadProject({
    ...(await readRequest({ ...given, name: "main", flags: {} })),
    flags,
    job: flags.loop === false ? "setup" : "loop",
    ...options,
  });
}

/** What was loaded, and the plan that is made of it. */
export async function planOf(project: Project, flags: Flags = {}, options: Options = {}) {
  const loaded = await load(project, flags, options);
  return { ...loaded, ...makePlan(loaded, ENGINE) };
}

export async function loopOf(project: Project, flags: Flags = {}) {
  const { work } = (await planOf(project, flags)).run;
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
