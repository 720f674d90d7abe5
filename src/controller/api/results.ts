import type { Leftover } from "../../engines/engine.js";
import type { FirstStep } from "../../run/dry-run.js";
import type { RunSummary } from "../../run/summary.js";
import type { RunSpec } from "../../wire/spec.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Status, Work } from "./types.js";

// The types that the commands share with the views. Unlike those of types.ts, they are not published.

export type { Finding } from "../../engines/finding.js";
export type { RunEvent } from "../../run/events.js";

/** Where a command is given, and the sandbox that it names. Without a name it means the only one, or else the branch's. */
export type Target = Context & { name?: string | undefined };

/** Wraps work that must clean up after itself. Meanwhile, the user's wish to leave only aborts the signal. */
export type Interruptible = <T>(work: (signal?: AbortSignal) => Promise<T>) => Promise<T>;

export type SandboxStatus = Status<RunSummary>;

/** `work` is undefined where the sandbox has no workspace yet. */
export type SandboxWork = { name: string; work: Work | undefined };

/** The part of a plan that a dry run may show. It holds no credential. */
export type Preview = {
  name: string;
  branch: string;
  image: { title: string; tag: string };
  rules: string[];
  services: { name: string; image: string; ports: number[]; forwards: { published: number; target: number }[] }[];
  resources: { memory?: number; cpus?: number; pids?: number };
  runtime: string | undefined;
  spec: Omit<RunSpec, "runnerToken">;
  /** On Kubernetes, as YAML. */
  manifests: string | undefined;
  first: FirstStep | undefined;
};

/** `remove` throws where the thing has come into use since it was listed. */
export type Candidate = Omit<Leftover, "kind"> & { kind: Leftover["kind"] | "sandbox" | "ref" };

export type Prunable = Omit<Candidate, "remove">;

/** A sandbox that stays. */
export type Spared = { name: string; why: string };

/** Without `all`, `unusedImages` are apart from `candidates`: every repository shares them, and a build takes minutes. */
export type PrunePlan = { candidates: Candidate[]; spared: Spared[]; unusedImages: Candidate[] };
