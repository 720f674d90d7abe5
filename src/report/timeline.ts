import type { EventOf, RunEvent } from "../run/events.js";
import type { IterationStep, Step } from "./report.js";

/** These come at any time, and say nothing of what the run is doing. */
const ASIDES: ReadonlySet<string> = new Set([
  "run.stopping",
  "run.interrupted",
  "run.slept",
  "proxy.denied",
  "claims.read",
  "notification.failed",
]);

/** Cuts a run's events into steps, of which no two overlap unless a wait or an interruption lies within an iteration. */
export class Timeline {
  readonly steps: Step[] = [];
  private current: Step | undefined;
  private wait: Step | undefined;
  /** The last wait, until an iteration ends. */
  private joinable: Step | undefined;
  private lastTime = "";

  push(event: RunEvent): void {
    if (ASIDES.has(event.type)) return;
    if (event.type === "run.resumed") this.resume(event);
    else for (const step of [this.wait, this.current]) if (step) stretch(step, event.time);
    this.wait = undefined;
    this.lastTime = event.time;
    this.follow(event);
  }

  private follow(event: RunEvent): void {
    const iteration = this.current?.kind === "iteration" ? this.current : undefined;
    switch (event.type) {
      case "run.started":
        this.current = this.add({ kind: "setup", ...beginning(event.time) });
        break;
      case "iteration.started":
        this.current = this.add(iterationOf(event));
        break;
      case "iteration.finished":
        if (iteration) Object.assign(iteration, { result: event.result, reason: event.reason ?? null });
        this.current = this.joinable = undefined;
        break;
      case "agent.started":
        if (!iteration)
          this.current = this.add({ kind: event.role === "pick" ? "pick" : "review", ...beginning(event.time) });
        this.current?.calls.push(event.call);
        break;
      case "agent.finished":
        if (this.current) this.current.cost = sumCosts([this.current.cost, event.result.cost ?? null]);
        if (!iteration) this.current = undefined;
        break;
      case "check.started":
        if (event.phase === "final") this.current ??= this.add({ kind: "checks", ...beginning(event.time) });
        break;
      case "check.finished":
        if (event.phase === "iteration")
          iteration?.checks.push({ name: event.name, passed: event.passed, ms: event.ms });
        break;
      case "run.ready":
      case "checks.finished":
        if (!iteration) this.current = undefined;
        break;
      case "wait.started":
        this.beginWait(event);
        if (!iteration) this.current = undefined;
        break;
    }
  }

  /** A run that looks at its backlog every minute has one wait, not hundreds. */
  private beginWait({ time, reason, why, until }: EventOf<"wait.started">): void {
    const last = this.steps.at(-1);
    const wait = { kind: "wait", reason, why, until: new Date(until).toISOString() } as const;
    const goesOn = last === this.joinable && last?.kind === "wait" && last.why === why;
    this.wait = this.joinable = goesOn ? Object.assign(last, wait) : this.add({ ...wait, ...beginning(time) });
  }

  private resume({ time }: RunEvent): void {
    stretch(this.add({ kind: "interrupted", ...beginning(this.lastTime) }), time);
    if (this.current?.kind !== "iteration") this.current = this.add({ kind: "setup", ...beginning(time) });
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

function stretch(step: Step, until: string): void {
  step.ms = Math.max(0, Date.parse(until) - Date.parse(step.startedAt));
}

export function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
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
