import type { FirstStep } from "../../run/dry-run.js";
import type { RunSummary } from "../../run/summary.js";
import type { RunSpec } from "../../wire/spec.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Status, Work } from "./types.js";

// The types that the commands share with the views. Unlike those of types.ts, they are not published.

export type { Finding } from "../../engines/finding.js";
export type { RunEvent } from "../../run/events.js";
export type { Candidate, Prunable, PrunePlan } from "../prune/item.js";

/** Where a command is given, and the sandbox that it names. Without a name it means the only one. */
export type Target = Context & { name?: string | undefined };

export type SandboxStatus = Status<RunSummary>;

/** `work` is undefined where the sandbox has no workspace yet. */
export type SandboxWork = { name: string; work: Work | undefined };

/** The part of a plan that a dry run may show. It holds no credential. */
export type Preview = {
  name: string;
  branch: string;
  image: { title: string; tag: string };
  rules: string[];
  resources: { memory?: number; cpus?: number; pids?: number };
  runtime: string | undefined;
  spec: Omit<RunSpec, "runnerToken">;
  first: FirstStep | undefined;
};
