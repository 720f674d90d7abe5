import type { RunEvent } from "../run/events.js";

/**
 * The commits that a run's report covers: from the user's commit that the branch rests on, to its tip. `start` is the
 * tip before the run's own work, and is left out if the branch then held no work at all.
 */
export type WorkRange = { from: string; to: string; start?: string | undefined };

/** Follows the range through a journal. An earlier release recorded no base, so its journal gives none before a sync. */
export class WorkRangeTracker {
  range: WorkRange | undefined;
  private base: string | undefined;
  private start: string | undefined;
  private hasWorked = false;

  push(event: RunEvent): void {
    if (event.type === "run.started") {
      this.base = event.base;
      this.start = event.good === event.base ? undefined : event.good;
      this.endAt(event.good);
    } else if (event.type === "iteration.finished" && event.accepted) {
      this.hasWorked = true;
      this.endAt(event.head);
    } else if (event.type === "branch.moved") {
      const isLevel = event.head === event.base;
      this.base = event.base;
      // The user has taken in all the work, and the run's report goes on showing it, as merged.
      if (isLevel && this.hasWorked) return;
      if (isLevel) this.start = undefined;
      this.endAt(event.head);
    }
  }

  private endAt(to: string): void {
    if (this.base !== undefined) this.range = { from: this.base, to, start: this.start };
  }
}
