import { SandboxError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import type { Stop } from "../../run/stops.js";
import type { BranchJob, LoopSpec } from "../../wire/spec.js";
import { runAudit } from "./audit.js";
import { branchLedger } from "./begin-run.js";
import { runDraft } from "./draft.js";
import type { Job } from "./job.js";
import { catchUp } from "./landing/catch-up.js";
import { type Coordinator, withCoordinator } from "./landing/coordinator.js";
import { answerRequest } from "./landing/requests/answer.js";
import { runLoop } from "./loop/loop.js";
import { openTrackerSource } from "./sources/tracker.js";

export async function doWork(job: Job): Promise<Stop> {
  const { work, request } = job.spec;
  if (work.job === "loop") return withCoordinator(job, job.journal, (coordinator) => doRun(coordinator, work));
  return withCoordinator(job, (await branchLedger()) ?? job.journal, async (coordinator) => {
    const { crew, state } = coordinator;
    const answer = request && (await answerRequest(coordinator, request));
    await together(...crew.idle(state).map((worker) => catchUp(coordinator, worker)));
    if (work.job === "audit") return runAudit(coordinator, work);
    if (work.job === "draft") return runDraft(coordinator, work);
    if (work.job === "branch") {
      await reopenIssues(coordinator, work).catch((error: unknown) => {
        if (!(error instanceof SandboxError)) throw error;
        job.journal.notice("warning", `the issue stays closed until the next \`sandbox up\`: ${error.message}`);
      });
      return { do: "stop", reason: "done", why: answer?.why ?? "nothing was asked" };
    }
    await crew.worker(1).run("publishDownloads", {});
    await together(...crew.workers.map((worker) => worker.run("setUp", { how: "needed" })));
    job.journal.append({ type: "run.ready" });
    return { do: "stop", reason: "done", why: "setup is complete" };
  });
}

async function doRun(coordinator: Coordinator, work: LoopSpec): Promise<Stop> {
  if (!work.pull) return runLoop(coordinator, work);
  // GitHub's client is slow to load, and most runs have no pull request.
  const { withPullRequest } = await import("./pull-request/index.js");
  return withPullRequest(coordinator, work.pull, () => runLoop(coordinator, work));
}

async function reopenIssues(coordinator: Coordinator, { tracker }: BranchJob): Promise<void> {
  const { ledger, state } = coordinator;
  const rejected = [...state.tasks.values()].filter((task) => task.rejected !== undefined && task.unreported);
  if (!tracker || rejected.length === 0) return;
  const source = await openTrackerSource(coordinator, tracker);
  try {
    for (const task of rejected) {
      await source.report?.(task);
      ledger.append({ type: "task.reported", task: task.id });
    }
  } finally {
    await source.close?.();
  }
}
