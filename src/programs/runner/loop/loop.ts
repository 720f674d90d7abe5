import { TrackerRateLimited, TrackerUnavailable } from "../../../backlog/trackers/failures.js";
import { messageOf } from "../../../base/errors.js";
import { together } from "../../../base/together.js";
import { backlogContent } from "../../../run/backlog/content.js";
import { decide } from "../../../run/decide.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import type { Step } from "../../../run/steps.js";
import type { Stop } from "../../../run/stops.js";
import { openIterations } from "../../../run/workers.js";
import type { LoopSpec } from "../../../wire/spec.js";
import { TaskClaims } from "../claims/index.js";
import { clock } from "../clock.js";
import { unlessLost } from "../crew/crew.js";
import { shareLargeFiles } from "../crew/transfer.js";
import type { Coordinator } from "../landing/coordinator.js";
import { land } from "../landing/land.js";
import { answerRequest } from "../landing/requests/answer.js";
import { proxyFault } from "../monitor/proxy.js";
import { openSource } from "../sources/index.js";
import { blockOrExcuse } from "./block.js";
import { conclude } from "./conclude.js";
import type { Loop } from "./context.js";
import { iterate } from "./iterate.js";
import { prepareRun } from "./prepare.js";
import { refresh } from "./ready-worker.js";
import { pickTask, reviewCommits } from "./review.js";
import { moveToRescueRef, resetAfterRollback } from "./rollback.js";
import { runFinalChecks } from "./rounds.js";
import { readBacklog, wait, watch } from "./watch.js";

/** While steps are running, the loop looks this often for what the user has asked. */
const TICK_MS = 500;

/** Works through the backlog until there is a reason to stop. */
export async function runLoop(coordinator: Coordinator, work: LoopSpec): Promise<Stop> {
  const loop: Loop = {
    ...coordinator,
    work,
    source: await openSource(coordinator, work.source),
    claims: new TaskClaims(coordinator.journal),
    content: backlogContent([], { context: "", howToMark: "", openEnded: false }),
  };
  try {
    await prepareRun(loop);
    return await takeSteps(loop);
  } finally {
    loop.inbox.close();
    await cleanUp(loop);
  }
}

/** Starts each step as soon as `decide` allows it. One that fails ends the others, and then the run. */
async function takeSteps(loop: Loop): Promise<Stop> {
  const running = new Map<Step, Promise<void>>();
  const failures: unknown[] = [];
  const guarded = (work: Promise<unknown>) =>
    unlessLost(loop.crew, work)
      .catch((error: unknown) => recordTrackerOutage(loop, error))
      .catch((error: unknown) => void failures.push(error));
  let wake: (() => void) | undefined;

  while (failures.length === 0) {
    const next = decide(loop.state, loop.work.policy, clock.now(), [...running.keys()]);
    if (next.do === "stop") return next;
    if (next.do === "wait") await wait(loop, next.wait);
    else if (next.do === "watch") await guarded(watch(loop, next.wait, next.interval));
    else if (next.do === "idle") {
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, Math.min(TICK_MS, (next.until ?? Infinity) - Date.now()));
      });
    } else {
      const ended = guarded(takeStep(loop, next)).then(() => {
        running.delete(next);
        wake?.();
      });
      running.set(next, ended);
    }
  }
  if (running.size > 0) loop.crew.interrupt();
  await Promise.all(running.values());
  throw failures[0];
}

async function takeStep(loop: Loop, step: Step): Promise<unknown> {
  const { journal, crew } = loop;
  switch (step.do) {
    case "read":
      return readBacklog(loop, step.worker === undefined ? undefined : crew.worker(step.worker));
    case "claim":
      return loop.claims.take(step.task);
    case "report":
      if (!isOwnTask(step.task)) await loop.source.report?.(step.task);
      return journal.append({ type: "task.reported", task: step.task.id });
    case "pick":
      return pickTask(loop, crew.worker(step.worker), step.among);
    case "work":
      return iterate(loop, crew.worker(step.worker), step.task);
    case "conclude":
      return conclude(loop, crew.worker(step.worker), step.cutShort);
    case "land":
      return land(loop, step.group);
    case "catch-up":
      return refresh(loop, crew.worker(step.worker));
    case "roll-back":
      return moveToRescueRef(loop, crew.worker(step.worker), step.task);
    case "reset":
      return resetAfterRollback(crew.worker(step.worker));
    case "block":
      return blockOrExcuse(loop, crew.worker(step.worker), step.task);
    case "review":
      return reviewCommits(loop, crew.worker(step.worker));
    case "answer":
      return answerRequest(loop, step.request);
    case "final-checks":
      await runFinalChecks(loop);
      return loop.claims.look();
  }
}

/** Leaves no iteration open, and each worker that has no work of its own on the branch's tip. */
async function cleanUp(loop: Loop): Promise<void> {
  const { crew, state } = loop;
  try {
    for (const { worker } of openIterations(state)) {
      await unlessLost(crew, conclude(loop, crew.worker(worker), "the run ended before the iteration did"));
    }
    const idle = state.ready ? crew.idle(state) : [];
    await together(...idle.map((worker) => unlessLost(crew, refresh(loop, worker))));
    // The next job may start no other worker.
    await unlessLost(crew, shareLargeFiles(crew, crew.worker(1))).catch((error: unknown) => {
      loop.journal.notice("warning", `worker 1 could not get the others' Git LFS files: ${messageOf(error)}`);
    });
  } finally {
    const why = "the run ended before its turn";
    for (const { id } of state.requests) loop.journal.append({ type: "request.answered", id, outcome: "refused", why });
    await loop.claims.close();
    await loop.source.close?.();
  }
}

/** Records a tracker's outage, so that the run waits and tries again. Any other error is thrown again. */
async function recordTrackerOutage({ journal }: Loop, error: unknown): Promise<void> {
  if (!(error instanceof TrackerUnavailable)) throw error;
  journal.append({
    type: "backlog.unavailable",
    why: (await proxyFault()) ?? error.message,
    resetsAt: error instanceof TrackerRateLimited ? error.resetsAt : undefined,
  });
}
