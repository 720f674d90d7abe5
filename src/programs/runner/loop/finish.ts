import type { Outcome } from "../../../run/events.js";
import type { OpenIteration } from "../../../run/state.js";
import { unlessLost } from "../crew/crew.js";
import type { Loop } from "./context.js";
import { statusCommit } from "./messages.js";

/** Ends an iteration whose work stays in its worker. `head` is the worker's, unless the work was in the queue. */
export async function finishUnlanded(
  loop: Loop,
  open: OpenIteration & { worker: number },
  outcome: Outcome,
  head = open.queued?.head ?? open.head,
): Promise<void> {
  const worker = loop.crew.worker(open.worker);
  const task = loop.state.tasks.get(open.task);
  const untick = async () => {
    await loop.source.writeBack?.(worker);
    // A rejected tick that stayed in HEAD would come back with `git checkout`, and count as the next agent's "done".
    if (task && head !== worker.restsOn)
      return worker.run("commitStatus", { ...statusCommit(loop, task, false), isDetached: false });
    return undefined;
  };
  const kept = await unlessLost(loop.crew, untick());
  const { iteration } = open;
  worker.record({
    type: "iteration.finished",
    iteration,
    task: open.task,
    head: kept?.head ?? head,
    base: worker.restsOn,
    ...outcome,
  });
}
