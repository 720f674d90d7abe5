import { Refused } from "../../../backlog/trackers/github/answer.js";
import { RepositoryApi } from "../../../backlog/trackers/github/api.js";
import { holderOf, type LabelClaim } from "../../../backlog/trackers/github/claim-label.js";
import { ClaimLabels, LAPSE_MS } from "../../../backlog/trackers/github/claims.js";
import type { Route } from "../../../backlog/trackers/github/transport.js";
import { explain, messageOf } from "../../../base/errors.js";
import type { ForeignClaim, ForeignClaims } from "../../../run/claims.js";
import type { TaskState } from "../../../run/events.js";
import type { Journal } from "../journal.js";
import type { ClaimStore } from "./store.js";

const RENEW_MS = LAPSE_MS / 3;
/** Timers stand still while a laptop sleeps, so the clock is looked at more often. */
const TICK_MS = 10_000;
const FAREWELL_MS = 5_000;

export type GitHubClaimsOptions = {
  repository: string;
  route: Route;
  /** Sandboxes of one `place` share an engine, which knows better than a label which of them is alive. */
  self: { name: string; place: string };
  /** Whether a done task's issue is closed, after which it needs no claim. */
  closes: boolean;
  retries: boolean;
};

/** The claims of sandboxes on other machines. */
export class GitHubClaims implements ClaimStore {
  private readonly api: RepositoryApi;
  private readonly labels: ClaimLabels;
  /** When each was last renewed. */
  private readonly held = new Map<string, number>();
  /** What the last `take` ran into, which a list may not show. */
  private refusal: [string, ForeignClaim] | undefined;
  private readonly closed = new Set<string>();
  private readonly tidied = new Set<string>();
  private mayWrite = true;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly timer = setInterval(() => this.renewInBackground(), TICK_MS).unref();
  private isRenewing = false;
  private readonly ended = new AbortController();

  constructor(
    private readonly journal: Pick<Journal, "state" | "notice">,
    private readonly options: GitHubClaimsOptions,
  ) {
    const { repository, route, self } = options;
    const signal = AbortSignal.any([this.ended.signal, ...(route.signal ? [route.signal] : [])]);
    this.api = new RepositoryApi(repository, { ...route, signal });
    this.labels = new ClaimLabels(this.api, holderOf(self.name, self.place));
  }

  look(): Promise<ForeignClaims> {
    return this.inTurn(async () => {
      const { tasks } = this.journal.state;
      const rivals = new Map<string, ForeignClaim>(this.refusal && [this.refusal]);
      this.refusal = undefined;
      for (const id of this.closed) {
        if (tasks.has(id) && !(await this.labels.isOpen(id)))
          rivals.set(id, { sandbox: "another sandbox", state: "done" });
        else this.closed.delete(id);
      }
      await this.renew();
      for (const [id, claim] of await this.labels.list()) {
        const task = tasks.get(id);
        if (claim?.holder === this.labels.holder) await this.writing(() => this.settle(id, claim));
        else if (!task) await this.writing(() => this.tidy(id, claim));
        else if (claim && task.status !== "done" && !this.labels.hasLapsed(claim) && !this.yields(claim)) {
          rivals.set(id, { sandbox: claim.holder, state: claim.state });
          this.held.delete(id);
        }
      }
      return rivals;
    });
  }

  take({ id }: TaskState): Promise<boolean> {
    return this.inTurn(async () => {
      const isTaken = await this.writing(async () => {
        // Noted first, so that a run that is stopped in the middle of this deletes the label.
        this.held.set(id, Date.now());
        const other = await this.labels.hold(id, "working", (claim) => this.yields(claim));
        if (other) {
          this.held.delete(id);
          this.refusal = [id, { sandbox: other.holder, state: other.state }];
          return false;
        }
        // Another may have finished it, and given up its claim, since the backlog was read.
        if (this.isBegun(id) || (await this.labels.isOpen(id))) {
          await this.labels.show(id);
          return true;
        }
        this.closed.add(id);
        await this.letGo(id);
        return false;
      });
      return isTaken ?? true;
    });
  }

  async release({ id }: TaskState): Promise<void> {
    await this.inTurn(() => this.writing(() => this.letGo(id)));
  }

  /** Has a short time of its own, since a run that is stopped now has none left. */
  async close(): Promise<void> {
    clearInterval(this.timer);
    this.ended.abort();
    await this.inTurn(() => this.api.close());
    if (this.held.size === 0) return;
    const { repository, route } = this.options;
    const api = new RepositoryApi(repository, { ...route, signal: AbortSignal.timeout(FAREWELL_MS) });
    const labels = new ClaimLabels(api, this.labels.holder);
    try {
      for (const id of [...this.held.keys()]) {
        const task = this.journal.state.tasks.get(id);
        // An issue that is done and has yet to be closed stays ours, until the next run closes it.
        if (task?.status === "done" && this.staysOpen(task)) await labels.hold(id, "done");
        else await labels.release(id);
      }
    } catch (error) {
      const text = `its claims on GitHub are left to lapse, within ${LAPSE_MS / 60_000} minutes: ${messageOf(error)}`;
      this.journal.notice("warning", text);
    } finally {
      await api.close();
    }
  }

  /** Whether the issue of a done task is still open: the runner has yet to close it, or leaves that to a human. */
  private staysOpen({ unreported, failedChecks }: TaskState): boolean {
    return unreported === true || failedChecks !== undefined || !this.options.closes;
  }

  /** Brings one of this sandbox's labels, perhaps from a run that was killed, into line with the journal. */
  private async settle(id: string, claim: LabelClaim): Promise<void> {
    const { labels } = this;
    const task = this.journal.state.tasks.get(id);
    if (task?.status === "done" && this.staysOpen(task)) {
      if (claim.state !== "done") await labels.hold(id, "done");
      if (!task.unreported) this.held.delete(id);
    } else if (task && task.status !== "done" && this.held.has(id)) {
      if (task.status === "blocked" && claim.state !== "blocked") await labels.hold(id, "blocked");
    } else if (!task && claim.state === "done") await this.tidy(id, claim);
    else if (task?.status === "done" || !this.isBegun(id)) await this.letGo(id);
  }

  /** Once an issue is closed, a claim that nobody renews would stay among the labels for ever. */
  private async tidy(id: string, claim: LabelClaim | undefined): Promise<void> {
    if (this.tidied.has(id) || (claim?.state !== "done" && !this.labels.hasLapsed(claim))) return;
    if (!(await this.labels.isOpen(id))) await this.labels.discard(id);
    this.tidied.add(id);
  }

  private async letGo(id: string): Promise<void> {
    await this.labels.release(id);
    this.held.delete(id);
  }

  private async renew(): Promise<void> {
    for (const [id, at] of this.held) {
      const status = this.journal.state.tasks.get(id)?.status;
      if (Date.now() - at < RENEW_MS || status === "done") continue;
      const other = await this.writing(() => this.labels.hold(id, status === "blocked" ? "blocked" : "working"));
      if (other) this.held.delete(id);
      else this.held.set(id, Date.now());
    }
  }

  private renewInBackground(): void {
    if (this.isRenewing) return;
    this.isRenewing = true;
    // The next tick tries again, and the loop's next look meets the same failure and reports it.
    const done = () => (this.isRenewing = false);
    this.inTurn(() => this.renew()).then(done, done);
  }

  private yields({ holder, state }: LabelClaim): boolean {
    return holder.endsWith(`@${this.options.self.place}`) || (state === "blocked" && this.options.retries);
  }

  private isBegun(id: string): boolean {
    const { tasks, open, pending } = this.journal.state;
    const task = tasks.get(id);
    return task?.status === "open" && (id === open?.task || id === pending);
  }

  /** A token that may not write must not end the run. Undefined where it may not. */
  private async writing<T>(write: () => Promise<T>): Promise<T | undefined> {
    try {
      return this.mayWrite ? await write() : undefined;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.mayWrite = false;
      this.journal.notice("warning", `sandboxes on other machines will not see this one's claims: ${explain(error)}`);
      return undefined;
    }
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    const turn = this.queue.then(action, action);
    this.queue = turn;
    return turn;
  }
}
