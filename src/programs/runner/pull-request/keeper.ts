import { setTimeout as sleep } from "node:timers/promises";
import { TrackerRateLimited } from "../../../backlog/trackers/failures.js";
import { explain } from "../../../base/errors.js";
import type { RunEvent } from "../../../run/events.js";
import type { Stop } from "../../../run/stops.js";
import type { PullStatus } from "../../../wire/pull-request.js";
import type { PullContext } from "./context.js";
import { Publisher } from "./publish.js";
import type { Pusher } from "./push.js";

/** After these, the branch or the report may have changed. */
const NEWS =
  /^(run\.ready|iteration\.finished|branch\.moved|task\.(blocked|reopened)|request\.answered|wait\.started)$/;
const RETRY_MS = [2_000, 10_000, 30_000, 60_000, 300_000];
/** Without --watch, how often it looks whether the user has released what is held back. */
const LOOK_MS = 60_000;

/** Follows the journal, and keeps the pull request current beside the run. No failure of its own stops the run. */
export class Keeper {
  private readonly publisher: Publisher;
  private wake = new AbortController();
  private isOver = false;
  private failures = 0;
  private readonly keeping: Promise<void>;

  constructor(
    private readonly context: PullContext,
    private readonly pusher: Pusher,
  ) {
    this.publisher = new Publisher(context, pusher);
    context.journal.on("event", this.listen);
    this.keeping = this.keep();
  }

  /** Brings the pull request up to the end of the run. Afterwards it writes nothing more to the journal. */
  async finish(ending: Stop): Promise<void> {
    const { journal } = this.context;
    journal.off("event", this.listen);
    this.isOver = true;
    this.wake.abort();
    await this.keeping;
    if (journal.state.ready) await this.refresh(ending);
  }

  private readonly listen = (events: RunEvent[]): void => {
    if (!events.some(({ type }) => NEWS.test(type))) return;
    this.pusher.noteTip();
    this.publisher.isStale = true;
    this.wake.abort();
  };

  private async keep(): Promise<void> {
    while (!this.isOver) {
      this.wake = new AbortController();
      const { signal } = this.wake;
      const ms = this.context.journal.state.ready ? await this.refresh(undefined) : LOOK_MS;
      await sleep(ms, undefined, { signal }).catch((error: unknown) => signal.aborted || Promise.reject(error));
    }
  }

  /** Returns the time until the next look. */
  private async refresh(ending: Stop | undefined): Promise<number> {
    const { journal, spec } = this.context;
    const { errors, ...status } = await this.publisher.publish(ending);
    const next = ending ? `Once that is mended: sandbox pr ${spec.name}` : "The run goes on, and this is tried again.";
    const failures = errors.map((error) => `the pull request is not up to date: ${explain(error)}\n${next}`);
    this.announce({ ...status, problems: [...new Set([...status.problems, ...failures])] });

    const interval = journal.state.policy?.watch ?? LOOK_MS;
    this.failures = errors.length > 0 ? this.failures + 1 : 0;
    if (errors.length === 0) return interval;
    const resets = errors.map((error) => (error instanceof TrackerRateLimited ? error.resetsAt - Date.now() : 0));
    return Math.max(RETRY_MS[Math.min(this.failures, RETRY_MS.length) - 1] ?? interval, ...resets);
  }

  private announce(pull: PullStatus): void {
    const { journal } = this.context;
    const key = ({ number, commit, problems }: PullStatus) => JSON.stringify([number, commit, problems]);
    if (key(pull) !== key(journal.state.pull ?? { problems: [] })) journal.append({ type: "pull.updated", pull });
  }
}
