import { earlierRunsOnBranch, readWork } from "../../../controller/report/work.js";
import { assembleReport, commitRanges } from "../../../report/assemble.js";
import { applyBranchChanges, standingWork } from "../../../report/branch-changes.js";
import { digestOf } from "../../../report/digest.js";
import type { Report } from "../../../report/report.js";
import { JOURNAL_VERSION, type RunEvent } from "../../../run/events.js";
import type { Stop } from "../../../run/stops.js";
import type { PullContext } from "./context.js";
import { secretMask } from "./holds.js";

/** The report that the user's machine would make, without its secrets. `ending` is not in the journal yet. */
export async function currentReport(context: PullContext, ending: Stop | undefined): Promise<Report> {
  const { journal, folder, spec, events } = context;
  const { state } = journal;
  const asOf = new Date().toISOString();
  async function* withEnding(): AsyncGenerator<RunEvent> {
    yield* events(state.run);
    if (!ending) return;
    const { reason: stopReason, why } = ending;
    yield { v: JOURNAL_VERSION, seq: Number.MAX_SAFE_INTEGER, time: asOf, type: "run.finished", stopReason, why };
  }
  const run = await digestOf(withEnding());
  const { from, to } = run.work ?? { from: context.base(), to: run.summary.good };
  const earlier = await earlierRunsOnBranch(folder, run, from, (number) => digestOf(events(number)));
  const runs = [...earlier, run];
  applyBranchChanges(runs);

  const rules = { filesThatRun: spec.filesThatRun, npmRegistry: async () => spec.npmRegistry };
  const work = await readWork(folder, { from, to }, commitRanges(standingWork(runs)), rules);
  const report = assembleReport(
    {
      name: spec.name,
      id: spec.name,
      state: ending ? "idle" : run.summary.waiting ? "waiting" : "running",
      asOf,
      lastRun: state.run,
      run,
      earlier,
      feedback: context.feedback(),
      unchecked: null,
    },
    { ...work, isMerged: false, rescues: new Map(), place: { branch: spec.branch, latest: true } },
  );
  return withoutSecrets(report);
}

/** Nobody reads it before it is published. */
async function withoutSecrets(report: Report): Promise<Report> {
  const texts: string[] = [];
  const json = JSON.stringify(report, (_, value: unknown) => {
    if (typeof value === "string") texts.push(value);
    return value;
  });
  const mask = await secretMask([...new Set(texts)]);
  return JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? mask(value) : value));
}
