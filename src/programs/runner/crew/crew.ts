import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../../base/errors.js";
import { together } from "../../../base/together.js";
import type { EventBody } from "../../../run/events.js";
import type { RunState } from "../../../run/state.js";
import { taskOf, workerState } from "../../../run/workers.js";
import type { Member as MemberId, MemberLink } from "../../../wire/members.js";
import type { Job } from "../job.js";
import type { Input } from "../operations.js";
import { Member, MemberLost, type Worker } from "./member.js";

/** The members have been started and sent their clones before a job begins, so one that is this late has stopped. */
const OPEN_PATIENCE_MS = 10_000;
const REJOIN_MS = 1_000;

/** The members that a job works with. */
export class Crew {
  readonly workers: Worker[];
  readonly checker: Member | undefined;
  private readonly opening: Input<"open">;
  private isClosed = false;

  constructor(private readonly job: Job) {
    const { members = [], steps, services, cacheKey, setup, carry } = job.spec;
    const others = members.flatMap((link) =>
      link.member === "checker" || link.member === 1 ? [] : this.member(link.member, link, true),
    );
    const checker = members.find(({ member }) => member === "checker");
    this.workers = [this.member(1, undefined, others.length > 0), ...others];
    this.checker = checker && this.member("checker", checker, false);
    this.opening = { setup: { steps, services, cacheKey, setup, carry } };
  }

  get all(): Member[] {
    return this.checker ? [...this.workers, this.checker] : this.workers;
  }

  worker(number: number): Worker {
    const worker = this.workers.find(({ id }) => id === number);
    if (!worker) throw new SandboxError(`worker ${number} is missing`, { remedy: "Run `sandbox up` again." });
    return worker;
  }

  /** The workers that hold no task's work. */
  idle(state: RunState): Worker[] {
    return this.workers.filter(({ id }) => taskOf(workerState(state, id)) === undefined);
  }

  async open(): Promise<void> {
    const { work } = this.job.spec;
    const patience = (work.job === "loop" && work.policy.lostGrace) || OPEN_PATIENCE_MS;
    await together(...this.all.map((member) => member.open(this.opening, patience, this.job.signal)));
    this.job.signal.addEventListener("abort", this.interrupt);
    if (this.job.signal.aborted) this.interrupt();
  }

  /** Ends the agents and commands that are running. */
  readonly interrupt = (): void => {
    // A member that cannot be told has ended them already.
    void Promise.allSettled(this.all.map((member) => member.run("interrupt", {})));
  };

  /** Lets the run go on without a member, and takes it back once `up` has started it again. */
  noteLost({ member }: MemberLost): void {
    const { journal } = this.job;
    if (journal.state.lost.has(member.id)) return;
    journal.append({ type: "member.lost", member: member.id });
    void this.rejoin(member);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.job.signal.removeEventListener("abort", this.interrupt);
    await Promise.all(this.all.map((member) => member.close()));
  }

  private async rejoin(member: Member): Promise<void> {
    for (await sleep(REJOIN_MS); !this.isClosed; await sleep(REJOIN_MS)) {
      const [outcome] = await Promise.allSettled([member.open(this.opening, 0)]);
      if (this.isClosed) return member.close();
      if (outcome.status === "fulfilled")
        return this.job.journal.append({ type: "member.returned", member: member.id });
    }
  }

  private member<Id extends MemberId>(own: Id, link: MemberLink | undefined, isNumbered: boolean): Member<Id> {
    const { journal } = this.job;
    const id: MemberId = own;
    const origin = id === "checker" ? { checker: true } : isNumbered ? { worker: id } : {};
    const taskAtHand = () => (id === "checker" ? this.soleTaskInQueue() : workerState(journal.state, id).open?.task);
    const located = (event: EventBody): EventBody => {
      if (event.type === "proxy.denied") return { ...event, ...origin, task: taskAtHand() };
      // On the host, another worker's rescue refs have its number in their names.
      if (event.type !== "work.shelved" || id === 1) return { ...event, ...origin };
      return { ...event, ...origin, rescue: event.rescue.replace("rescue/", `rescue/worker-${id}-`) };
    };
    return new Member(own, link, (...events) => journal.append(...events.map(located)));
  }

  private soleTaskInQueue(): string | undefined {
    const queued = [...this.job.journal.state.workers.values()].filter(({ open }) => open?.queued);
    return queued.length === 1 ? queued[0]?.open?.task : undefined;
  }
}

/** For work on a member that the run can do without. Undefined where that member has stopped. */
export async function unlessLost<T>(crew: Crew, work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof MemberLost)) throw error;
    crew.noteLost(error);
    return undefined;
  }
}
