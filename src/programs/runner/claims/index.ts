import type { ClaimStore } from "../../../backlog/claim-store.js";
import { claimChanges } from "../../../run/claims.js";
import type { TaskState } from "../../../run/events.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import { begunTasks } from "../../../run/workers.js";
import type { LoopSpec } from "../../../wire/spec.js";
import type { Job } from "../job.js";
import type { Journal } from "../journal.js";
import type { Source } from "../sources/source.js";
import { EngineClaims } from "./engine.js";

/** Keeps the journal up with who has which task, so that `decide` needs nothing else. */
export class TaskClaims {
  private readonly stores: ClaimStore[] = [];

  constructor(private readonly journal: Journal) {}

  /** The nearest store comes first. A goal or a prompt has no tasks to share, so it needs no claims. */
  async join({ spec }: Job, work: LoopSpec, source: Source): Promise<void> {
    if (this.journal.state.openEnded) return;
    if (spec.neighbours) this.stores.push(await EngineClaims.open(this.journal, work, spec.neighbours));
    if (source.openClaims) this.stores.push(source.openClaims(work.retry === true));
    await this.look();
    // Setup and the first checks take minutes, in which another might start on what this one has begun.
    const { state } = this.journal;
    for (const id of begunTasks(state)) {
      const task = state.tasks.get(id);
      if (task?.status === "open" && !isOwnTask(task)) await this.take(task);
    }
  }

  async look(): Promise<void> {
    const [nearest, ...further] = this.stores;
    if (!nearest) return;
    const all = await nearest.look();
    for (const store of further) {
      for (const [id, claim] of await store.look()) if (!all.has(id)) all.set(id, claim);
    }
    const news = claimChanges(this.journal.state.foreignClaims, all);
    if (news) this.journal.append(news);
  }

  /** Afterwards the journal says that the task is this sandbox's, or whose it is. */
  async take(task: TaskState): Promise<void> {
    for (const [index, store] of this.stores.entries()) {
      if (await store.take(task)) continue;
      for (const won of this.stores.slice(0, index)) await won.release(task);
      return this.look();
    }
    this.journal.append({ type: "claims.won", task: task.id });
  }

  async close(): Promise<void> {
    // The nearest goes last: while it holds, no neighbour takes over a claim that is about to be deleted.
    for (const store of [...this.stores].reverse()) await store.close();
  }
}
