import picomatch from "picomatch";
import { type Check, DEFAULT_CHECK_TIMEOUT_MS } from "../../wire/spec.js";
import type { TaskState } from "../events.js";
import type { RunState } from "../state.js";
import { activeChecks } from "./state.js";

/** A check that `gating` can fail an attempt. `tasks` are those whose work it is run on. */
export type PlannedCheck = Check & { gating: boolean; tasks?: string[] };

/** A glob that starts with `!` takes files away from the others, or from all. */
export function globMatcher(globs: string[]): (path: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const matches = picomatch(wanted.length === 0 && ignore.length > 0 ? ["**"] : wanted, { dot: true, ignore });
  return (path) => matches(path);
}

/** The checks that cover these files, or all checks. */
export function coveringChecks(checks: Check[], state: RunState, files: string[] | undefined): PlannedCheck[] {
  return activeChecks(checks, state)
    .filter(({ when }) => !files || when.length === 0 || files.some(globMatcher(when)))
    .map((check) => ({ ...check, gating: state.green.has(check.name) }));
}

/** All the checks, for a round in which any of them may fail the commit. */
export function gatingChecks(checks: Check[], state: RunState): PlannedCheck[] {
  return activeChecks(checks, state).map((check) => ({ ...check, gating: true }));
}

/** A task's own Verify commands, which run once its agent declares it done. */
export function verifyChecks({ id, verify }: TaskState): PlannedCheck[] {
  return verify.map((run, index) => ({
    name: `verify ${id}${verify.length > 1 ? ` (${index + 1})` : ""}`,
    run,
    when: [],
    timeout: DEFAULT_CHECK_TIMEOUT_MS,
    gating: true,
    tasks: [id],
  }));
}
