import { type Flags, resolveFlagPaths } from "../../config/flags.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { checkName, defaultName } from "../sandbox/name.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Approve } from "../store/approvals.js";

/** What the runner is to do after setup: work through the backlog, nothing more, audit or draft it, or see to the branch. */
export type Job = "loop" | "setup" | "audit" | "draft" | "branch";

export function needsModel(job: Job): boolean {
  return job === "draft" || needsBacklog(job);
}

/** These jobs have an agent read a backlog. */
export function needsBacklog(job: Job): boolean {
  return job === "loop" || job === "audit";
}

/**
 * A dry run asks the user nothing and needs no credential. An export becomes a Compose project that runs on another
 * machine, so this machine's credentials and webhooks are not tried.
 */
export type Mode = "run" | "dry-run" | "export";

export type UpCall = Context & {
  /** By default the sandbox is named after the branch. */
  name?: string | undefined;
  /** `loop` is false for --no-loop. */
  flags: Flags & { loop?: boolean | undefined };
  /** Asked where sandbox.yaml reaches past the walls in a way that the user has not approved yet. */
  approve: Approve;
  /** The command was typed at a terminal, where a red check stops the run unless the user has chosen otherwise. */
  interactive?: boolean;
};

export type UpRequest = Omit<UpCall, "flags"> & {
  repository: Repository;
  name: string;
  flags: Flags;
  job: Job;
  mode: Mode;
};

export async function readRequest({ flags: { loop, ...typed }, ...options }: UpCall): Promise<UpRequest> {
  if (options.name !== undefined) checkName(options.name);
  const repository = await openRepository(options.cwd);
  const flags = resolveFlagPaths(repository, options.cwd, typed);
  const name = options.name ?? defaultName(repository);
  return { ...options, repository, name, flags, job: loop === false ? "setup" : "loop", mode: "run" };
}
