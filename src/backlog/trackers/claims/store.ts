import pLimit from "p-limit";
import { explain, messageOf } from "../../../base/errors.js";
import type { TaskState } from "../../../run/events.js";
import type { RunState } from "../../../run/state.js";
import { begunTasks } from "../../../run/workers.js";
import type { Neighbours } from "../../../wire/spec.js";
import type { ForeignClaim, ForeignClaims } from "../../claim.js";
import type { ClaimStore } from "../../claim-store.js";
import { TrackerRefused } from "../failures.js";
import type { IssueApi } from "../issue-api.js";
import type { Route } from "../site.js";
import { type Claim, holderOf } from "./format.js";
import { type ClaimRecords, hasLapsed, LAPSE_MS } from "./records.js";

/** Sandboxes with the same `place` share an engine, which knows better than a tracker which of them is alive. */
export type Claimant = Pick<Neighbours, "name" | "place">;
export type ClaimingRun = { state: RunState; notice(level: "warning", text: string): void };
export type ClaimOptions = {
  self: Claimant;
  /** Whether the runner closes a done task's issue, after which it needs no claim. */
  closes: boolean;
  /** Whether the run takes tasks that are blocked in another sandbox. */
  retries: boolean;
};

const RENEW_MS = LAPSE_MS / 3;
/** Timers stand still while a laptop sleeps, so the clock is looked at more often. */
const TICK_MS = 10_000;
const CLOSE_DEADLINE_MS = 5_000;

/** The claims of sandboxes on other machines. */
export class TrackerClaims implements ClaimStore {
  private readonly api: IssueApi;
  private readonly records: ClaimRecords;
  /** When each of this sandbox's claims was last renewed, by issue. */
  private readonly held = new Map<string, number>();
  /** The claim that made the last `take` fail. The list of claims may not show it yet. */
  private refusal: [string, ForeignClaim] | undefined;
  private readonly closed = new Set<string>();
  private readonly checkedOrphans = new Set<string>();
  private mayWrite = true;
  private readonly serially = pLimit(1);
  private readonly timer = setInterval(() => this.renewInBackground(), TICK_MS).unref();
  private readonly ended = new AbortController();

  constructor(
    private readonly journal: ClaimingRun,
    private readonly options: ClaimOptions & { connect: (route: Route) => IssueApi; route: Route },
  ) {
    const { connect, route, self } = options;
    const signal = AbortSignal.any([this.ended.signal, ...(route.signal ? [route.signal] : [])]);
    this.api = connect({ ...route, signal });
    this.records = this.api.claims(holderOf(self.name, self.place));
  }

  look(): Promise<ForeignClaims> {
    return this.serially(async () => {
      const { tasks } = this.journal.state;
      const foreign = new Map<string, ForeignClaim>(this.refusal && [this.refusal]);
      this.refusal = undefined;
      for (const id of this.closed) {
        if (tasks.has(id) && !(await this.api.isOpen(id)))
          foreign.set(id, { sandbox: "another sandbox", state: "done" });
        else this.closed.delete(id);
      }
      await this.renew();
      for (const [id, claim] of await this.records.list()) {
        const task = tasks.get(id);
        if (claim?.holder === this.records.holder) await this.ifWritable(() => this.settle(id, claim));
        else if (!task) await this.ifWritable(() => this.discardIfOrphaned(id, claim));
        else if (claim && task.status !== "done" && !this.hasLapsed(claim) && !this.yields(claim)) {
          foreign.set(id, { sandbox: claim.holder, state: claim.state });
          this.held.delete(id);
        }
      }
      return foreign;
    });
  }

  take({ id }: TaskState): Promise<boolean> {
    return this.serially(async () => {
      const isTaken = await this.ifWritable(async () => {
        // It is noted first, so that a run that is stopped in the middle of this deletes the claim.
        this.held.set(id, Date.now());
        const other = await this.records.hold(id, "working", (claim) => this.yields(claim));
        if (other) {
          this.held.delete(id);
          this.refusal = [id, { sandbox: other.holder, state: other.state }];
          return false;
        }
        // Another sandbox may have finished it, and given up its claim, since the backlog was read.
        if (this.isBegun(id) || (await this.api.isOpen(id))) {
          await this.records.show?.(id);
          return true;
        }
        this.closed.add(id);
        await this.releaseClaim(id);
        return false;
      });
      return isTaken ?? true;
    });
  }

  async release({ id }: TaskState): Promise<void> {
    await this.serially(() => this.ifWritable(() => this.releaseClaim(id)));
  }

  /** Has a deadline of its own, since the run's signal is already aborted after `stop --now`. */
  async close(): Promise<void> {
    clearInterval(this.timer);
    this.ended.abort();
    await this.serially(() => this.api.connection.close());
    if (this.held.size === 0) return;
    const { connect, route } = this.options;
    const api = connect({ ...route, signal: AbortSignal.timeout(CLOSE_DEADLINE_MS) });
    const records = api.claims(this.records.holder);
    try {
      for (const id of [...this.held.keys()]) {
        const task = this.journal.state.tasks.get(id);
        // An issue that is done and has yet to be closed stays ours, until the next run closes it.
        if (task?.status === "done" && this.staysOpen(task)) await records.hold(id, "done");
        else await records.release(id);
      }
    } catch (error) {
      const text = `could not release the claims on ${api.connection.title}, so they will lapse within ${LAPSE_MS / 60_000} minutes: ${messageOf(error)}`;
      this.journal.notice("warning", text);
    } finally {
      await api.connection.close();
    }
  }

  /** Whether the issue of a done task is still open: the runner has yet to close it, or leaves that to a human. */
  private staysOpen({ unreported, failedChecks }: TaskState): boolean {
    return unreported === true || failedChecks !== undefined || !this.options.closes;
  }

  /** Brings one of this sandbox's claims, perhaps from a run that was killed, into line with the journal. */
  private async settle(id: string, claim: Claim): Promise<void> {
    const { records } = this;
    const task = this.journal.state.tasks.get(id);
    if (task?.status === "done" && this.staysOpen(task)) {
      if (claim.state !== "done") await records.hold(id, "done");
      if (!task.unreported) this.held.delete(id);
    } else if (task && task.status !== "done" && this.held.has(id)) {
      if (task.status === "blocked" && claim.state !== "blocked") await records.hold(id, "blocked");
    } else if (!task && claim.state === "done") await this.discardIfOrphaned(id, claim);
    else if (task?.status === "done" || !this.isBegun(id)) await this.releaseClaim(id);
  }

  /** Once an issue is closed, a claim that nobody renews would stay on the tracker for ever. */
  private async discardIfOrphaned(id: string, claim: Claim | undefined): Promise<void> {
    if (this.checkedOrphans.has(id) || (claim?.state !== "done" && !this.hasLapsed(claim))) return;
    if (!(await this.api.isOpen(id))) await this.records.discard(id);
    this.checkedOrphans.add(id);
  }

  private async releaseClaim(id: string): Promise<void> {
    await this.records.release(id);
    this.held.delete(id);
  }

  private async renew(): Promise<void> {
    for (const [id, at] of this.held) {
      const status = this.journal.state.tasks.get(id)?.status;
      if (Date.now() - at < RENEW_MS || status === "done") continue;
      const other = await this.ifWritable(() => this.records.hold(id, status === "blocked" ? "blocked" : "working"));
      if (other) this.held.delete(id);
      else this.held.set(id, Date.now());
    }
  }

  private renewInBackground(): void {
    // After a failure the next tick tries again, and the loop's next look meets the same failure and reports it.
    if (this.serially.activeCount === 0) void Promise.allSettled([this.serially(() => this.renew())]);
  }

  private hasLapsed(claim: Claim | undefined): boolean {
    return hasLapsed(claim, this.api.connection.now());
  }

  private yields({ holder, state }: Claim): boolean {
    const retries = this.options.retries || this.journal.state.isRetrying === true;
    return holder.endsWith(`@${this.options.self.place}`) || (state === "blocked" && retries);
  }

  private isBegun(id: string): boolean {
    const { state } = this.journal;
    return state.tasks.get(id)?.status === "open" && begunTasks(state).includes(id);
  }

  /** A token that may not write must not end the run. With such a token, the result is undefined. */
  private async ifWritable<T>(write: () => Promise<T>): Promise<T | undefined> {
    try {
      return this.mayWrite ? await write() : undefined;
    } catch (error) {
      if (!(error instanceof TrackerRefused)) throw error;
      this.mayWrite = false;
      this.journal.notice("warning", `sandboxes on other machines will not see this one's claims: ${explain(error)}`);
      return undefined;
    }
  }
}
