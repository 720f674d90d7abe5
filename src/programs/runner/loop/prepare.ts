import { SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { agentCommands } from "../../../run/agent-command.js";
import { reopenings } from "../../../run/backlog/reconcile.js";
import { activeChecks } from "../../../run/checks/state.js";
import { isSyncing } from "../../../run/ready.js";
import { tooManyRestarts } from "../../../run/restarts.js";
import { openIterations, workerState } from "../../../run/workers.js";
import { checkOut, runsInChecker } from "../landing/checks.js";
import { answerRequest } from "../landing/requests/answer.js";
import type { Loop } from "./context.js";
import { refresh, setUp } from "./ready-worker.js";
import { runBaseline } from "./rounds.js";
import { readLatest } from "./watch.js";

/** Does everything that can fail early, while the user is still there to see it. */
export async function prepareRun(loop: Loop): Promise<void> {
  const { state, journal, crew, spec, work } = loop;
  const restarts = tooManyRestarts(state);
  if (restarts) throw new SandboxError(restarts);
  await readFirst(loop);
  journal.append(...reopenings(state, work.retry, work.policy.only));
  await loop.claims.join(loop, work, loop.source);

  const { request } = spec;
  if (request && isSyncing(state)) journal.append({ type: "request.placed", request });
  else if (request) await answerRequest(loop, request);

  const idle = crew.idle(state);
  await together(...idle.map((worker) => refresh(loop, worker)));
  // One member downloads the dependencies, and the others take them from the cache.
  await crew.worker(1).run("publishDownloads", {});
  const { checker } = crew;
  const needsChecker = checker && activeChecks(loop.checks, state).some((check) => runsInChecker(loop, check));
  await together(
    ...crew.workers.filter(({ id }) => id <= (work.policy.parallel ?? 1)).map((worker) => setUp(loop, worker)),
    needsChecker && checkOut(loop, checker, state.good),
  );
  // Unchecked work may have removed the command, and the loop rolls such work back.
  if (idle[0]?.id === 1) await crew.worker(1).run("requireCommands", { commands: agentCommands(work) });
  await runBaseline(loop);
  journal.append({ type: "run.ready" });
}

async function readFirst(loop: Loop): Promise<void> {
  const { state, crew, source, work } = loop;
  // An agent that was interrupted may have marked its task, and that mark must be known before statuses are written.
  for (const { worker, task } of openIterations(state)) await source.collect?.(crew.worker(worker), task);
  await readLatest(loop, workerState(state).open ? undefined : crew.worker(1));
  const unknown = work.policy.only.filter((id) => !state.tasks.has(id));
  if (unknown.length > 0) throw new SandboxError(`--only: ${state.backlog} has no task ${list(unknown)}`);
  if (state.tasks.size === 0 && work.policy.watch === undefined) {
    throw new SandboxError(`${state.backlog} has no open issue to work on`, {
      remedy: `Label one as \`${work.source.from}.labels\` asks (afk by default).`,
    });
  }
}
