import { sum } from "../base/collections.js";
import type { EventOf, RunEvent } from "../run/events.js";
import type { IterationStep, Step } from "./report.js";

/** These come at any time, and say nothing of what the run is doing. */
const ASIDES: ReadonlySet<string> = new Set([
  "run.stopping",
  "run.interrupted",
  "run.slept",
  "proxy.denied",
  "claims.read",
  "note.added",
  "notification.failed",
  "pull.updated",
]);

/**
 * Cuts a run's events into steps. No two steps of one worker overlap, unless a wait or an interruption lies within an
 * iteration.
 */
export class Timeline {
  readonly steps: Step[] = [];
  /** By worker, the step that is going on. */
  private readonly current = new Map<number, Step>();
  /** The calls that work on a task, each with the kind of its agent unless that is a command. */
  private readonly working = new Map<number, string | undefined>();
  /** Setup, or the final checks. */
  private shared: Step | undefined;
  private wait: Step | undefined;
  /** The last wait, until an iteration ends. */
  private joinable: Step | undefined;
  private lastTime = "";
  private isOver = false;
  /** An earlier release did not record where a check ran. Its journals are those that name no base. */
  private knowsWhere = false;

  push(event: RunEvent): void {
    if (ASIDES.has(event.type) || this.isOver) return;
    if (event.type === "run.resumed") this.resume(event);
    else for (const step of [this.wait, this.shared, ...this.current.values()]) if (step) extendUntil(step, event.time);
    this.wait = undefined;
    this.lastTime = event.time;
    this.follow(event);
  }

  private follow(event: RunEvent): void {
    const { worker = 1 } = event;
    const step = this.current.get(worker);
    const iteration = step?.kind === "iteration" ? step : undefined;
    switch (event.type) {
      case "run.started":
        this.knowsWhere = event.base !== undefined;
        this.shared = this.add({ kind: "setup", ...beginning(event.time) });
        break;
      case "run.finished":
        this.isOver = true;
        break;
      case "iteration.started":
        this.begin(event, iterationOf(event));
        break;
      case "iteration.finished": {
        const { result, reason = null, lostRace, question } = event;
        if (iteration) Object.assign(iteration, { result, reason }, lostRace && { lostRace }, question && { question });
        this.current.delete(worker);
        this.joinable = undefined;
        break;
      }
      case "agent.started": {
        const kind = event.role === "pick" ? "pick" : "review";
        (iteration ?? this.begin(event, { kind, ...beginning(event.time) })).calls.push(event.call);
        if (event.role === "work") this.working.set(event.call, event.kind === "command" ? undefined : event.kind);
        break;
      }
      case "agent.answering": {
        const model = event.model ?? this.working.get(event.call);
        if (iteration && model && this.working.has(event.call)) iteration.model = model;
        break;
      }
      case "agent.finished":
        if (step) step.cost = sumCosts([step.cost, event.result.cost ?? null]);
        if (!iteration) this.current.delete(worker);
        break;
      case "check.started":
        if (event.phase === "final") this.shared ??= this.add({ kind: "checks", ...beginning(event.time) });
        break;
      case "check.finished":
        if (event.phase === "iteration") this.noteCheck(event, iteration);
        break;
      case "run.ready":
      case "checks.finished":
        this.shared = undefined;
        break;
      case "wait.started":
        this.beginWait(event);
        this.keepOnlyIterations();
        break;
    }
  }

  private begin({ worker }: RunEvent, step: Step): Step {
    this.shared = undefined;
    this.current.set(worker ?? 1, this.add(Object.assign(step, worker && { worker })));
    return step;
  }

  private noteCheck({ name, passed, ms, tasks, checker }: EventOf<"check.finished">, own: IterationStep | undefined) {
    const open = iterationsOf([...this.current.values()]);
    for (const step of open.filter((one) => (tasks ? tasks.includes(one.task) : one === own))) {
      step.checks.push({ name, passed, ms, ...(this.knowsWhere && !checker && { inWorkspace: true }) });
    }
  }

  private keepOnlyIterations(): void {
    this.shared = undefined;
    for (const [worker, { kind }] of this.current) if (kind !== "iteration") this.current.delete(worker);
  }

  /** A run that looks at its backlog every minute has one wait, not hundreds. */
  private beginWait({ time, reason, why, until }: EventOf<"wait.started">): void {
    const last = this.steps.at(-1);
    const wait = { kind: "wait", reason, why, until: new Date(until).toISOString() } as const;
    const goesOn = last === this.joinable && last?.kind === "wait" && last.why === why;
    this.wait = this.joinable = goesOn ? Object.assign(last, wait) : this.add({ ...wait, ...beginning(time) });
  }

  private resume({ time }: RunEvent): void {
    extendUntil(this.add({ kind: "interrupted", ...beginning(this.lastTime) }), time);
    this.keepOnlyIterations();
    if (this.current.size === 0) this.shared = this.add({ kind: "setup", ...beginning(time) });
  }

  private add(step: Step): Step {
    this.steps.push(step);
    return step;
  }
}

function beginning(startedAt: string) {
  return { startedAt, ms: 0, cost: null, calls: [] };
}

function iterationOf({ time, iteration, task, title }: EventOf<"iteration.started">): IterationStep {
  return { kind: "iteration", iteration, task, title, result: null, reason: null, checks: [], ...beginning(time) };
}

function extendUntil(step: Step, until: string): void {
  step.ms = Math.max(0, Date.parse(until) - Date.parse(step.startedAt));
}

export function sumCosts(costs: (number | null)[]): number | null {
  const known = costs.filter((cost) => cost !== null);
  return known.length > 0 ? sum(known) : null;
}

/** How long a step took, without the waits and interruptions that lie within it. */
export function busyMs(step: Step, steps: Step[]): number {
  const end = new Date(Date.parse(step.startedAt) + step.ms).toISOString();
  const within = steps.slice(steps.indexOf(step) + 1).filter((other) => isIdle(other) && other.startedAt < end);
  return Math.max(0, step.ms - sum(within.map(({ ms }) => ms)));
}

export function isIdle({ kind }: Step): boolean {
  return kind === "wait" || kind === "interrupted";
}

export function iterationsOf(steps: Step[]): IterationStep[] {
  return steps.filter((step) => step.kind === "iteration");
}
