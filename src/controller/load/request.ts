import type { Emit } from "../../base/progress.js";
import { backlogHereWarning } from "../../config/detect/folders.js";
import { loadConfig } from "../../config/load.js";
import { openRepository, type Repository } from "../../git/repository.js";
import type { RunAccess } from "../../wire/spec.js";
import { type Flags, makePlan, type Plan, resolveFlagPaths } from "../plan/plan.js";
import { checkName, defaultName } from "../sandbox/name.js";
import type { Context } from "../sandbox/sandbox.js";

export type UpOptions = Context & {
  /** By default the branch's. */
  name?: string | undefined;
  flags: Flags;
  /** Asked where sandbox.yaml reaches past the walls in a way that the user has not approved yet. */
  approve(lines: string[]): Promise<boolean>;
  emit: Emit;
};

export type UpRequest = UpOptions & { repository: Repository; name: string };

export async function readRequest(options: UpOptions): Promise<UpRequest> {
  if (options.name !== undefined) checkName(options.name);
  const repository = await openRepository(options.cwd);
  const flags = await resolveFlagPaths(repository, options.cwd, options.flags);
  return { ...options, repository, name: options.name ?? defaultName(repository), flags };
}

/** With `running`, the walls keep what the run that is going on needs. */
export async function planRequest(request: UpRequest, running?: RunAccess): Promise<Plan> {
  const { repository, name, flags, env, approve, emit } = request;
  const config = await loadConfig(repository, env);
  const looksForBacklog = flags.loop !== false && (flags.tasks ?? config.tasks) === undefined;
  // It comes before the plan, which fails where the root has no backlog.
  const text = looksForBacklog && (await backlogHereWarning(repository, request.cwd));
  if (text) emit({ type: "warning", text });
  const plan = await makePlan({ repository, name, config, flags, env, approve, running });
  for (const notice of plan.notices) emit(notice);
  return plan;
}
