import { TrackerRateLimited, TrackerUnavailable } from "../../../backlog/trackers/failures.js";
import { SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { backlogContent } from "../../../run/backlog/content.js";
import { reopenings } from "../../../run/backlog/reconcile.js";
import { decide, type Next, type Stop } from "../../../run/decide.js";
import type { TaskState, Wait } from "../../../run/events.js";
import { workPrompt } from "../../../run/prompt.js";
import type { LoopSpec } from "../../../wire/spec.js";
import { TaskClaims } from "../claims/index.js";
import { clock } from "../clock.js";
import type { Job } from "../job.js";
import { proxyFault } from "../monitor/proxy.js";
import { ensureServices } from "../setup/setup.js";
import { openSource } from "../sources/index.js";
import { backUpBranch, position } from "../workspace/branch.js";
import { recentCommits } from "../workspace/git.js";
import { repairRepository } from "../workspace/repair.js";
import { runBaseline } from "./baseline.js";
import { blockOrExcuse } from "./block.js";
import { callAgent } from "./call.js";
import { runFinalChecks } from "./checks.js";
import { conclude } from "./conclude.js";
import type { Loop } from "./context.js";
import { pickTask, reviewCommits } from "./review.js";
import { moveToRescueRef, resetAfterRollback, setUpOrRollBack } from "./rollback.js";
import { readBacklog, sleepUntil, watch } from "./watch.js";

/** Works through the backlog until there is a reason to stop. */
export async function runLoop(job: Job, work: LoopSpec): Promise<Stop> {
  const { state } = job.journal;
  const damage = await repairRepository(state.good);
  if (damage) job.journal.notice("warning", damage);
  await backUpBranch(state.good);
  const source = await openSource(job, work.source);
  const loop: Loop = {
    ...job,
    work,
    state,
    source,
    claims: new TaskClaims(job.journal),
    content: backlogContent([], { context: "", howToMark: "", openEnded: false }),
  };
  try {
    await prepareRun(loop);
    for (;;) {
      const next = decide(state, work.policy, clock.now());
      if (next.do === "stop") return next;
      await takeStep(loop, next).catch((error: unknown) => noteOutage(loop, error));
    }
  } finally {
    await cleanUp(loop);
  }
}

async function cleanUp(loop: Loop): Promise<void> {
  try {
    if (loop.state.open) await conclude(loop, loop.state.open, "the run ended before the iteration did");
  } finally {
    await loop.claims.close();
    await loop.source.close?.();
  }
}

/** Does everything that can fail early, while the user is still there to see it. */
async function prepareRun(loop: Loop): Promise<void> {
  const { state, journal } = loop;
  // Reading writes the statuses back, which would wipe the mark of an agent that was interrupted.
  const marked = state.open && (await loop.source.collect?.(state.open.task));
  loop.content = await loop.source.read();
  if (marked === "done") await loop.source.writeBack?.(state.open?.task);
  const unknown = loop.work.policy.only.filter((id) => !state.tasks.has(id));
  if (unknown.length > 0) throw new SandboxError(`--only: ${state.backlog} has no task ${list(unknown)}`);
  if (state.tasks.size === 0 && loop.work.policy.watch === undefined) {
    throw new SandboxError(`${state.backlog} has no open issue to work on`, {
      remedy: `Label one as \`${loop.work.source.from}.labels\` asks (afk by default).`,
    });
  }
  journal.append(...reopenings(state, loop.work));
  await loop.claims.join(loop, loop.work, loop.source);

  await setUpOrRollBack(loop);
  await runBaseline(loop);
  journal.append({ type: "run.ready" });
}

async function takeStep(loop: Loop, next: Exclude<Next, Stop>): Promise<void> {
  const { journal, state } = loop;
  switch (next.do) {
    case "read":
      return readBacklog(loop);
    case "claim":
      return loop.claims.take(next.task);
    case "pick":
      return pickTask(loop, next.among);
    case "work":
      return iterate(loop, next.task);
    case "conclude":
      return state.open && conclude(loop, state.open, next.cutShort);
    case "roll-back":
      return moveToRescueRef(loop, next.task);
    case "reset":
      return resetAfterRollback(loop);
    case "block":
      return blockOrExcuse(loop, next.task, next.reason);
    case "report":
      await loop.source.report?.(next.task);
      return journal.append({ type: "task.reported", task: next.task.id });
    case "review":
      return reviewCommits(loop);
    case "final-checks":
      await runFinalChecks(loop);
      return loop.claims.look();
    case "watch":
      return watch(loop, next.wait, next.interval);
    case "wait":
      return wait(loop, next.wait);
  }
}

async function iterate(loop: Loop, task: TaskState): Promise<void> {
  const { journal, state, work } = loop;
  await ensureServices(loop);
  const [{ head, tree }, commits] = await together(position(state.good), recentCommits());
  const prompt = workPrompt(work, state, task, loop.content, commits);
  const { id, title, attempts } = task;
  journal.append({
    type: "iteration.started",
    iteration: state.iterations + 1,
    task: id,
    title,
    attempt: attempts + 1,
    head,
    tree,
  });
  await callAgent(loop, { agent: work.agent, role: "work", prompt, limits: work.policy.limits, task: id });
  if (state.open) await conclude(loop, state.open);
}

async function wait({ journal, state }: Loop, due: Wait): Promise<void> {
  journal.append({ type: "wait.started", ...due });
  await sleepUntil(due.until, () => state.stopping !== undefined);
}

/** Once the user has left, a backlog that does not answer is waited for. */
async function noteOutage({ journal }: Loop, error: unknown): Promise<void> {
  if (!(error instanceof TrackerUnavailable)) throw error;
  journal.append({
    type: "backlog.unavailable",
    why: (await proxyFault()) ?? error.message,
    resetsAt: error instanceof TrackerRateLimited ? error.resetsAt : undefined,
  });
}
