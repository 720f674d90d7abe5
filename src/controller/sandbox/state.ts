import type { RunSummary } from "../../run/summary.js";
import type { SandboxStatus } from "../api/results.js";

/** Combines what the engine says of a sandbox with the summary of its last run. */
export function statusOf(
  sandbox: Omit<SandboxStatus, "state" | "run">,
  summary: RunSummary | undefined,
): SandboxStatus {
  const { name, containers, ...rest } = sandbox;
  if (!summary || summary.state === "finished") {
    return { name, state: containers.agent ? "idle" : "stopped", ...rest, containers, run: summary ?? null };
  }
  // A runner that dies cannot write that down.
  const state = containers.agent ? summary.state : "interrupted";
  const waiting = state === "waiting" ? summary.waiting : null;
  return { name, state, ...rest, containers, run: { ...summary, state, waiting } };
}
