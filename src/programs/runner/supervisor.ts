import { TrackerUnauthorized } from "../../backlog/trackers/failures.js";
import { messageOf, SandboxError } from "../../base/errors.js";
import type { EventBody } from "../../run/events.js";
import type { BranchRequest } from "../../wire/branch-request.js";
import type { RunnerState } from "../../wire/replies.js";
import type { RunSpec } from "../../wire/spec.js";
import { Inbox } from "./backlog-inbox.js";
import { beginRun, beginSideJob, lastRun } from "./begin-run.js";
import { clock } from "./clock.js";
import { MemberLost } from "./crew/member.js";
import type { Job } from "./job.js";
import { Journal } from "./journal.js";
import { withCarriedBase } from "./landing/carried-base.js";
import { supersedeSyncs } from "./landing/requests/supersede.js";
import { Budgets } from "./loop/budgets.js";
import { DISK_FULL, DISK_REMEDY, holdReserve, isOutOfSpace, ranOutOfDisk, watchDisk } from "./monitor/disk.js";
import { Notifier } from "./notify/notifier.js";
import { takeCommittedBacklog } from "./sources/committed-backlog.js";
import type { Steered } from "./steering.js";
import { doWork } from "./work.js";

type Active = {
  journal: Journal;
  since: number;
  access: RunSpec["access"];
  services: RunSpec["services"];
  inbox: Inbox;
  abort: AbortController;
  over: Promise<void>;
};

const OUT_OF_DISK: EventBody = { type: "run.finished", stopReason: "error", why: DISK_FULL, detail: DISK_REMEDY };

/** Runs one job at a time, whoever is or is not watching. */
export class Supervisor {
  readonly notifier = new Notifier();
  private active: Active | undefined;
  /** The journal of the last job. The notifier may still append to it, so no second copy may be opened for writing. */
  private last: Journal | undefined;

  constructor(private readonly work = doWork) {}

  state(): RunnerState {
    const { active } = this;
    return {
      active: active && {
        run: active.journal.run,
        since: active.since,
        watches: active.journal.state.policy?.watch !== undefined,
        source: active.inbox.source,
        access: active.access,
        services: active.services?.map(({ name }) => name),
      },
    };
  }

  get inbox(): Inbox | undefined {
    return this.active?.inbox;
  }

  /** The journal of this run, while its file does not have all of it. */
  live(run: number): Journal | undefined {
    return this.active?.journal.run === run ? this.active.journal : Journal.endedUnsaved(run);
  }

  /** Starts the job, unless a run is going on. Setup alone is short, and is waited for. */
  async start(sent: RunSpec, { isUnattended = false } = {}): Promise<RunnerState> {
    if (this.active?.journal.run === 0) await this.active.over;
    if (!this.active) {
      await holdReserve();
      Journal.saveAll();
      const spec = await withCarriedBase(sent);
      const journal = spec.work.job === "loop" ? await beginRun(spec.work) : await beginSideJob();
      this.last = journal;
      if (spec.work.job === "branch" && spec.request) journal.append({ type: "request.placed", request: spec.request });
      const abort = new AbortController();
      const inbox = new Inbox(spec, journal);
      const job: Job = { spec, journal, signal: abort.signal, inbox, budgets: new Budgets(), isUnattended };
      const since = journal.seq;
      this.notifier.watch(job);
      const unwatchDisk = watchDisk(() => {
        journal.notice("warning", DISK_FULL);
        this.stop(true);
      });
      const noteSleep = (ms: number) => journal.append({ type: "run.slept", ms });
      // A sleep that ended before the job began is not the job's.
      clock.now();
      clock.on("sleep", noteSleep);
      const over = perform(job, this.work).then((ending) => {
        clock.off("sleep", noteSleep);
        unwatchDisk();
        this.active = undefined;
        journal.append(ending);
      });
      this.active = { journal, since, access: spec.access, services: spec.services, inbox, abort, over };
    }
    return this.state();
  }

  /** Queues a request for the run that is going on. Returns the reason where there is none. */
  async place(sent: BranchRequest): Promise<string | undefined> {
    const { active } = this;
    let request = sent;
    if (active?.journal.run && sent.do === "sync") {
      await supersedeSyncs(active.journal, sent);
      if (await takeCommittedBacklog(active, sent)) request = { ...sent, bringsTasks: true };
    }
    if (!this.active?.journal.run) return "no run is going on";
    this.active.journal.append({ type: "request.placed", request });
    return undefined;
  }

  /** Takes back a request that has no answer yet. A job that was started for it is ended, and a run goes on. */
  async withdraw(id: string): Promise<boolean> {
    const { active } = this;
    if (!active?.journal.state.requests.some((request) => request.id === id)) return false;
    active.journal.append({ type: "request.withdrawn", id });
    if (active.journal.run === 0) {
      this.stop(true);
      await active.over;
    }
    return true;
  }

  /** The run that takes a note or an answer. A job that is no run, or is ending, is waited for. */
  async steered(): Promise<Steered> {
    if (this.active?.inbox.isOpen) return this.active;
    await this.active?.over;
    return { journal: this.last?.run ? this.last : await lastRun() };
  }

  stop(now: boolean): void {
    if (!this.active) return;
    const { journal, abort } = this.active;
    // Before the first iteration, and while it watches, there is none to finish.
    const atOnce = now || journal.run === 0 || !journal.state.ready || journal.state.waiting?.reason === "watch";
    journal.append({ type: "run.stopping", now: atOnce });
    if (atOnce) abort.abort();
  }
}

/** Every job ends with a named reason, whatever goes wrong in it. */
async function perform(job: Job, work: typeof doWork): Promise<EventBody> {
  try {
    const { reason, why } = await work(job);
    if (reason !== "done" && ranOutOfDisk()) return OUT_OF_DISK;
    return { type: "run.finished", stopReason: reason, why, detail: job.journal.state.fatal?.remedy };
  } catch (error) {
    if (ranOutOfDisk() || isOutOfSpace(error)) return OUT_OF_DISK;
    if (job.signal.aborted) return { type: "run.finished", stopReason: "stopped", why: "it was asked to stop" };
    if (error instanceof MemberLost) return { type: "run.finished", stopReason: "error", why: error.message };
    const known = error instanceof SandboxError;
    const detail = known
      ? [error.detail, error.remedy].filter(Boolean).join("\n")
      : error instanceof Error
        ? error.stack
        : undefined;
    const stopReason = error instanceof TrackerUnauthorized ? "auth" : "error";
    return { type: "run.finished", stopReason, why: messageOf(error), detail: detail || undefined };
  }
}
