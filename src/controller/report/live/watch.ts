import { messageOf } from "../../../base/errors.js";
import { duration } from "../../../base/format.js";
import { connectEngine } from "../../../engines/connect.js";
import { commitOf } from "../../../git/git.js";
import type { LiveChapter } from "../../../report/page/live.js";
import type { Chapter } from "../../../report/page/page.js";
import { Workers } from "../../../report/page/workers.js";
import { rescueRef } from "../../../report/phrases.js";
import { isActive, type RunSummary } from "../../../run/summary.js";
import type { ExportScope } from "../../../wire/requests.js";
import { observe } from "../../sandbox/find.js";
import { liveJournal } from "../../sandbox/journal.js";
import { type Context, Sandbox } from "../../sandbox/sandbox.js";
import { readSummary } from "../../sandbox/status.js";
import { ifUnlocked } from "../../store/lock.js";
import { openSavedRuns } from "../../store/saved-runs.js";
import { buildReport, chapterOf, type ReportSource } from "../build.js";
import { fromCopy } from "../find.js";
import { refresh } from "../save-runs.js";
import { poll } from "./poll.js";

const PATIENCE_MS = 15_000;
/** While an agent works, the summary stays the same, but the time, the timeline and the transcript grow. */
const REBUILD_MS = 30_000;

/**
 * Keeps one sandbox's report current. It builds the report anew whenever the run's summary changes, and follows the
 * journal for the workers' output. It outlasts the run, a restart and the engine, and takes up the next run.
 */
export class WatchedReport implements LiveChapter {
  workers: Workers | undefined;
  /** Its part of the page's budget. */
  share = 1;
  private sandbox: Sandbox | undefined;
  /** What the engine and the repository said when the report was last built. */
  private builtFrom: string | undefined;
  private following: Promise<void> | undefined;
  private failure: string | undefined;
  private followFailure: string | undefined;
  /** Set while the engine owes an answer. */
  private askedAt: number | undefined;

  constructor(
    private readonly context: Context,
    private source: ReportSource,
    public chapter: Chapter,
  ) {}

  get name(): string {
    return this.source.savedRuns.name;
  }

  get isRemoved(): boolean {
    return this.source.state === "removed";
  }

  get trouble(): string | undefined {
    const isSilent = this.askedAt !== undefined && Date.now() - this.askedAt > PATIENCE_MS;
    if (isSilent) return `the engine has not answered in ${duration(PATIENCE_MS)}`;
    return this.failure ?? this.followFailure;
  }

  /** Goes on until the signal, or the sandbox's removal. A failure is shown on the page and tried again. */
  async watch(signal: AbortSignal): Promise<void> {
    // A removed sandbox's name may by now be another's.
    if (this.isRemoved) return;
    for await (const failure of poll(() => this.update(signal), this.context.emit, signal)) {
      this.failure = failure;
      if (this.isRemoved) break;
    }
    await this.following;
  }

  private async update(signal: AbortSignal): Promise<void> {
    this.askedAt = Date.now();
    const { sandbox, summary, mark } = await this.look().finally(() => {
      this.askedAt = undefined;
    });
    const going = summary && isActive(summary.state) ? summary : undefined;
    if (going) this.following ??= this.follow(sandbox, going.number, signal);
    else this.followFailure = undefined;
    if (mark === this.builtFrom) return;

    // Outside a run, `down` or `rm` may be half-way, and a reader that started then would hold on to the volumes.
    const source = await (going
      ? this.fetch(sandbox, this.scopeFor(going))
      : ifUnlocked(sandbox, "containers", () => this.fetch(sandbox)));
    if (!source) return;
    this.chapter = await chapterOf({ source, report: await buildReport(source) }, this.share);
    this.source = source;
    // A run that is resumed may give its tasks to other workers.
    if (!going) this.workers = undefined;
    this.builtFrom = mark;
  }

  /** It is asked every few seconds, so it reads nothing for which a container would have to start. */
  private async look() {
    const { repository } = this.source;
    this.sandbox ??= new Sandbox(await connectEngine(this.context), repository, this.name, this.context);
    const { sandbox } = this;
    const [observed, head] = await Promise.all([observe(sandbox), commitOf(repository, "HEAD")]);
    const summary = observed?.agent?.isRunning ? await readSummary(sandbox) : undefined;
    const period = summary?.state === "running" && Math.floor(Date.now() / REBUILD_MS);
    return { sandbox, summary, mark: JSON.stringify([observed?.agent, observed?.createdAt, head, summary, period]) };
  }

  /** A fetch keeps each unchecked commit that it sees under a ref, so those are fetched only for a blocked task's work. */
  private scopeFor({ tasks }: RunSummary): ExportScope {
    const { name, record } = this.source.savedRuns;
    const lacksRescue = tasks.some(({ rescue }) => rescue !== undefined && !(rescueRef(name, rescue) in record.refs));
    return lacksRescue ? "commits" : "checked";
  }

  private async fetch({ engine, repository, name }: Sandbox, scope?: ExportScope): Promise<ReportSource> {
    await using sandbox = new Sandbox(engine, repository, name, this.context);
    return (await refresh(sandbox, scope)) ?? fromCopy(repository, await openSavedRuns(this.source.savedRuns));
  }

  private async follow(sandbox: Sandbox, run: number, signal: AbortSignal): Promise<void> {
    const workers = new Workers();
    try {
      for await (const event of liveJournal(sandbox, run, signal)) {
        workers.push(event);
        this.workers = workers;
        this.followFailure = undefined;
      }
    } catch (error) {
      this.followFailure = messageOf(error);
    }
    await Promise.allSettled([sandbox.disconnect()]);
    this.following = undefined;
  }
}
