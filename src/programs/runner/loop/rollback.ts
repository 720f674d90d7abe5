import { explain } from "../../../base/errors.js";
import { setUp, setUpAfresh } from "../setup/setup.js";
import { SetupError } from "../setup/steps.js";
import { type Position, position, rollBackTo } from "../workspace/branch.js";
import type { Loop } from "./context.js";

/** Moves a task's unchecked work to a rescue ref, and returns the branch to the last good commit. */
export async function moveToRescueRef(loop: Loop, task: string): Promise<void> {
  const rescue = await backToGood(loop, await position(loop.state.good), task);
  loop.journal.append({ type: "work.shelved", task, rescue });
}

/** Resets the database and runs setup again. A failure does not end the run, as the checks guard the branch. */
export async function resetAfterRollback(loop: Loop): Promise<void> {
  await setUpAfresh(loop).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    loop.journal.notice("warning", `after the rollback, ${explain(error)}`);
  });
  loop.journal.append({ type: "setup.repeated" });
}

/** Unchecked work may be what breaks setup, and then it would stand in the way of every later run. */
export async function setUpOrRollBack(loop: Loop): Promise<void> {
  const { journal, state } = loop;
  const { open } = state;
  const task = open?.task ?? state.pending;
  try {
    await setUp(loop);
  } catch (error) {
    if (!(error instanceof SetupError) || task === undefined) throw error;
    const before = await position(state.good);
    const rescue = await backToGood(loop, before, task);
    await setUp(loop, true).catch(async (again: unknown) => {
      // The work was not the cause.
      await rollBackTo(await position(state.good), before, "left-by-setup");
      throw again;
    });
    const reason = `setup fails on its unchecked work: ${error.message}`;
    if (open)
      journal.append({
        type: "iteration.finished",
        iteration: open.iteration,
        task,
        head: before.head,
        result: "void",
        reason,
      });
    else journal.notice("warning", `${task}: ${reason}`);
    journal.append({ type: "work.shelved", task, rescue });
  }
}

async function backToGood({ state, source }: Loop, from: Position, task: string): Promise<string> {
  const rescue = await rollBackTo(from, { head: state.good, tree: state.good }, `run-${state.run}-${task}`);
  await source.writeBack?.();
  return rescue;
}
