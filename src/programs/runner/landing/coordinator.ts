import { together } from "../../../base/together.js";
import type { RunState } from "../../../run/state.js";
import type { Check } from "../../../wire/spec.js";
import { Crew } from "../crew/crew.js";
import { pull } from "../crew/transfer.js";
import type { Job } from "../job.js";
import type { Journal } from "../journal.js";
import { hasHistory, keepTip, openRepository } from "./repository.js";
import { supersedeSyncs } from "./requests/supersede.js";

/** What it takes to move the branch, in a run or outside one. */
export type Coordinator = Job & {
  crew: Crew;
  checks: Check[];
  /** The journal that says where the branch is. Outside a run it is the last run's, and `journal` only shows progress. */
  ledger: Journal;
  /** The ledger's state. */
  state: RunState;
};

/** Connects to the members for as long as the work takes. */
export async function withCoordinator<T>(job: Job, ledger: Journal, work: (coordinator: Coordinator) => Promise<T>) {
  const crew = new Crew(job);
  const { state } = ledger;
  const checks = "checks" in job.spec.work ? job.spec.work.checks : [];
  try {
    await together(openRepository(), crew.open());
    // The user may have committed in a shell, or in a mounted tree.
    if (!(await hasHistory(state.good))) await pull(crew.worker(1), [state.good]);
    await keepTip(state.good);
    await supersedeSyncs(ledger, job.spec.request);
    return await work({ ...job, crew, checks, ledger, state });
  } finally {
    await crew.close();
  }
}
