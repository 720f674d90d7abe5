import { duration, list } from "../base/format.js";
import type { Role, RunEvent } from "../run/events.js";
import type { Member } from "../wire/members.js";

type Row = { task?: string | undefined; phase: string; since: number; activity?: string | undefined };

/** `time` is how long the member has been in its phase, and is empty while it is idle. */
export type MemberActivity = Omit<Row, "since"> & { member: Member; label: string; time: string };

const CALLS: Partial<Record<Role, string>> = { work: "working", pick: "choosing" };

export function memberOf({ checker, worker = 1 }: RunEvent): Member {
  return checker ? "checker" : worker;
}

/** What each worker and the checker are doing, as far as a run's events have come. */
export class Activity {
  private readonly rows = new Map<Member, Row>();
  private workers = 1;
  private idle = "idle";

  get hasSeveral(): boolean {
    return this.workers > 1;
  }

  push(event: RunEvent): void {
    const since = Date.parse(event.time);
    const member = memberOf(event);
    const row = this.rows.get(member);
    const enter = (phase: string, activity?: string, task = row?.task) =>
      this.rows.set(member, { task, phase, since: row?.phase === phase ? row.since : since, activity });
    const rest = () => (row?.task ? enter(member === "checker" ? "landing" : "finishing") : this.rows.delete(member));
    if (event.worker) this.workers = Math.max(this.workers, event.worker, 2);

    switch (event.type) {
      case "run.started":
      case "run.resumed":
        this.workers = Math.max(this.workers, event.policy?.parallel ?? 1);
        this.rows.clear();
        break;
      case "run.interrupted":
        this.rows.clear();
        break;
      case "wait.started":
        this.idle = "paused";
        break;
      case "setup.started":
        enter("setup", event.step);
        break;
      case "iteration.started":
        enter("working", event.title, event.task);
        break;
      case "agent.started":
        this.idle = "idle";
        enter(CALLS[event.role] ?? "reviewing", row?.activity);
        break;
      case "agent.text":
      case "agent.tool":
        if (row) row.activity = event.type === "agent.text" ? event.text : `[${event.tool}] ${event.summary}`;
        break;
      case "check.started":
        enter("checking", event.name);
        break;
      case "setup.finished":
      case "agent.finished":
      case "check.finished":
        rest();
        break;
      case "landing.queued":
        enter("waiting to land");
        this.setPhase([event.task], "waiting to land", since);
        break;
      case "landing.started":
        this.setPhase(event.tasks, "landing", since);
        break;
      case "landing.split":
        this.setPhase(event.tasks, "waiting to land", since);
        break;
      case "iteration.finished":
        if (row?.phase !== "stopped") this.rows.delete(member);
        this.setPhase([], "landing", since);
        break;
      case "member.lost":
        this.rows.set(event.member, { phase: "stopped", since });
        break;
      case "member.returned":
        this.rows.delete(event.member);
        break;
    }
  }

  /** The checker's row follows the tasks that are landing. */
  private setPhase(tasks: string[], phase: string, since: number): void {
    const workers = [...this.rows].flatMap(([member, row]) => (member === "checker" ? [] : row));
    for (const row of workers) if (row.task && tasks.includes(row.task)) Object.assign(row, { phase, since });
    const landing = workers.flatMap((row) => (row.phase === "landing" ? (row.task ?? []) : []));
    const checker = this.rows.get("checker");
    if (landing.length > 0) this.rows.set("checker", { phase: "landing", since, ...checker, task: list(landing) });
    else if (checker?.task) this.rows.delete("checker");
  }

  /** The workers in order, and then the checker. */
  members(now: number): MemberActivity[] {
    const members: Member[] = [...Array.from({ length: this.workers }, (_, index) => index + 1), "checker"];
    return members.map((member) => {
      const { task, phase = this.idle, since, activity } = this.rows.get(member) ?? {};
      // A remote engine's clock may be ahead.
      const time = since === undefined ? "" : duration(Math.max(0, Math.floor((now - since) / 1000)) * 1000);
      return { member, label: member === "checker" ? member : `worker ${member}`, task, phase, time, activity };
    });
  }
}
