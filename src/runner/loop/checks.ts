import picomatch from "picomatch";
import type { CheckPhase, TaskState } from "../../protocol/events.js";
import type { CheckVerdict } from "../../protocol/outcome.js";
import { type Check, DEFAULT_CHECK_TIMEOUT_MS } from "../../protocol/spec.js";
import { list } from "../../protocol/text.js";
import { runCommand } from "../process/command.js";
import { ensureServices } from "../setup/setup.js";
import { undoing } from "../workspace/branch.js";
import type { Loop } from "./context.js";

type Planned = Check & { gating: boolean };

/** A glob that starts with `!` takes files away from the others, or from all. */
export function matcher(globs: string[]): (path: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const matches = picomatch(wanted.length === 0 && ignore.length > 0 ? ["**"] : wanted, { dot: true, ignore });
  return (path) => matches(path);
}

/** The checks that cover these files, or all. A task's own come into it once it is claimed. */
export function checksFor(
  { work, state }: Loop,
  files: string[] | undefined,
  claimed: TaskState | undefined,
): Planned[] {
  const covering = work.checks.filter(({ when }) => !files || when.length === 0 || files.some(matcher(when)));
  const own = (claimed?.verify ?? []).map((run, index, all) => ({
    name: `verify ${claimed?.id}${all.length > 1 ? ` (${index + 1})` : ""}`,
    run,
    when: [],
    timeout: DEFAULT_CHECK_TIMEOUT_MS,
    gating: true,
  }));
  return [...covering.map((check) => ({ ...check, gating: state.green.has(check.name) })), ...own];
}

/** Runs every check: before the loop, to learn which are red already, and before a run may end as done. */
export async function runAllChecks(loop: Loop, phase: "baseline" | "final"): Promise<void> {
  const { journal, state, work } = loop;
  // A resumed run knows how its checks stand, but for those that are new.
  const due = work.checks.filter(({ name }) => phase === "final" || !(state.green.has(name) || state.red.has(name)));
  const results = await runChecks(
    loop,
    due.map((check) => ({ ...check, gating: phase === "final" })),
    phase,
  );
  const named = (passed: boolean) => results.filter((result) => result.passed === passed).map(({ name }) => name);
  journal.append({ type: "checks.finished", phase, passed: named(true), failed: named(false) });
}

export async function runChecks(loop: Loop, checks: Planned[], phase: CheckPhase): Promise<CheckVerdict[]> {
  if (checks.length === 0) return [];
  const { journal, state, signal } = loop;
  const results: CheckVerdict[] = [];
  const litter = new Set<string>();
  for (const { name, run, timeout, gating } of checks) {
    await ensureServices(loop);
    journal.append({ type: "check.started", name, phase });
    // Each check sees the tree that is committed, whatever the one before it wrote.
    const attempt = () =>
      undoing(state.good, "left-by-checks", () =>
        runCommand({ argv: ["bash", "-o", "pipefail", "-c", run], env: { CI: "true" }, timeout, signal }),
      );
    let { value, changed } = await attempt();
    if (!value.ok && (await ensureServices(loop))) {
      journal.notice("warning", `a server died during the check ${name}, so that runs once more`);
      ({ value, changed } = await attempt());
    }
    const { ok: passed, ms, why, output } = value;
    loop.denials.flush();
    journal.append({ type: "check.finished", name, phase, passed, gating, ms, ...(!passed && { why, output }) });
    results.push({ name, passed, gating, why, output });
    for (const file of changed) litter.add(file);
  }
  if (litter.size > 0 && phase === "baseline") {
    journal.notice(
      "warning",
      `the checks change files that git does not ignore, which is undone each time: ${list([...litter])}`,
    );
  }
  return results;
}
