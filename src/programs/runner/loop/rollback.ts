import { explain } from "../../../base/errors.js";
import type { KeptWork } from "../../../run/events.js";
import { taskOf, workerState } from "../../../run/workers.js";
import type { Worker } from "../crew/member.js";
import type { Output } from "../operations.js";
import { SetupError } from "../setup/steps.js";
import type { Loop } from "./context.js";

/** Moves a task's unlanded work to a rescue ref, and returns the position that the worker had with it. */
export async function moveToRescueRef(
  loop: Loop,
  worker: Worker,
  task: string,
  kept?: KeptWork,
): Promise<Output<"rollBack">["from"]> {
  const { rescue, from } = await rollBack(loop, worker, task);
  worker.record({ type: "work.shelved", task, rescue, kept });
  return from;
}

/** Resets the database and runs setup again. A failure does not end the run, as the checks guard the branch. */
export async function resetAfterRollback(worker: Worker): Promise<void> {
  await worker.run("setUp", { how: "afresh" }).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    worker.notice("warning", `after the rollback, ${explain(error)}`);
  });
  worker.record({ type: "setup.repeated" });
}

/** Unchecked work may be what breaks setup, and then it would stand in the way of every later run. */
export async function setUpOrRollBack(loop: Loop, worker: Worker): Promise<void> {
  const its = workerState(loop.state, worker.id);
  const [{ open }, task] = [its, taskOf(its)];
  try {
    await worker.run("setUp", { how: "needed" }).catch((error: unknown) => {
      if (!(error instanceof SetupError) || task === undefined) throw error;
      // A server may only have died, so the work is blamed only if setup also fails on new databases.
      return worker.run("setUp", { how: "afresh" });
    });
  } catch (error) {
    if (!(error instanceof SetupError) || task === undefined) throw error;
    const { rescue, from } = await rollBack(loop, worker, task);
    await worker.run("setUp", { how: "afresh" }).catch(async (again: unknown) => {
      // The work was not the cause.
      await worker.run("restore", { to: from });
      throw again;
    });
    const reason = `setup fails on its unchecked work: ${error.message}`;
    const ended = { task, head: from.head, base: worker.restsOn, result: "void", reason } as const;
    if (open) worker.record({ type: "iteration.finished", iteration: open.iteration, ...ended });
    else worker.notice("warning", `${task}: ${reason}`);
    worker.record({ type: "work.shelved", task, rescue });
  }
}

async function rollBack({ state, source }: Loop, worker: Worker, task: string): Promise<Output<"rollBack">> {
  const rolledBack = await worker.run("rollBack", { name: `run-${state.run}-${task}` });
  await source.writeBack?.(worker);
  return rolledBack;
}
