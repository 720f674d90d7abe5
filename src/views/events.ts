import { clockTime, count, duration, oneLine } from "../base/format.js";
import { allowCommand } from "../egress/network-faults.js";
import { dropNotice, rescueRef } from "../report/phrases.js";
import { namedChecks } from "../run/checks/state.js";
import type { AgentRank, CheckPhase, Role, RunEvent, Wait } from "../run/events.js";
import { landingLines } from "./landing.js";
import { BLANK, block, type Line, line, passing } from "./line.js";
import { pullLines } from "./pull-request.js";
import { agentEnd, checkResult, iterationResult, reviewResult, verdict, where } from "./results.js";
import { noteLines, steeringLines } from "./steering.js";

const QUOTE = "  │ ";
const UNPRICED =
  "  ! the agent knows no price for this model, so limits.cost cannot apply. Set limits.tokens in its place";

const TAKEOVERS: Record<AgentRank, string> = {
  fallback: "  the fallback takes over, while the first agent is at its usage limit",
  first: "  the first agent takes over again",
};

const ROLES: Record<Role, Line[]> = {
  work: [],
  pick: [BLANK, line("Choosing the next task", "heading")],
  accept: [line("  the reviewer looks at the work")],
  confirm: [line("  the reviewer looks whether the work was already there")],
  judge: [line("  the reviewer looks whether the goal is reached")],
  review: [BLANK, line("── Review", "heading")],
  audit: [],
  plan: [BLANK, line("Writing the backlog", "heading")],
};

const PHASES: Record<CheckPhase, Line[]> = {
  baseline: [BLANK, line("Checks before any change", "heading")],
  iteration: [],
  recheck: [line("  trying again without some of the work, to see what is to blame")],
  request: [line("  checking the result")],
  final: [BLANK, line("All checks, on the finished work", "heading")],
};

const WAITS: Record<Wait["reason"], string> = {
  "usage-limit": "for the usage limit to reset",
  reserve: "to keep the subscription's reserve",
  backoff: "before trying again",
  cooldown: "between iterations",
  watch: "for new tasks",
};

export function describeWait({ until, reason, why }: Wait): string {
  if (reason === "watch") return `watching ${WAITS[reason]} until ${clockTime(until)}: ${why}`;
  return `waiting until ${clockTime(until, true)} ${WAITS[reason]}${reason === "cooldown" ? "" : `: ${why}`}`;
}

/** What has been shown of a worker's iteration. */
type Shown = { task?: string; denied: Set<string>; failedChecks: Set<string>; lastOutput?: string | undefined };

const nothingShown = (): Shown => ({ denied: new Set(), failedChecks: new Set() });

/**
 * What a run's events look like, one after the other. Its end is left to the summary. With several workers each line
 * says whose it is, unless the events are those of one worker alone.
 */
export function eventView(name: string, { isOneWorker = false } = {}): (event: RunEvent) => Line[] {
  let hasSeveral = false;
  const view = unprefixedView(name, () => hasSeveral);
  return (event) => {
    hasSeveral ||= event.worker !== undefined || ("policy" in event && (event.policy?.parallel ?? 1) > 1);
    const lines = view(event);
    const isChecker = event.checker || event.type === "landing.started" || event.type === "landing.split";
    const origin = isChecker ? "checker" : event.worker && `worker ${event.worker}`;
    if (!hasSeveral || isOneWorker || !origin) return lines;
    const prefix = `[${origin}]`.padEnd("[worker 1] ".length);
    return lines.filter((one) => one !== BLANK).map((one) => ({ ...one, text: prefix + one.text }));
  };
}

function unprefixedView(name: string, hasSeveral: () => boolean): (event: RunEvent) => Line[] {
  const workers = new Map<number, Shown>();
  let phase: string | undefined;
  let model: string | undefined;
  let isUnpriced = false;
  let rank: AgentRank = "first";

  return (event) => {
    const worker = event.worker ?? 1;
    const shown = workers.get(worker) ?? nothingShown();
    workers.set(worker, shown);
    if (event.type === "request.started" || event.type === "request.answered") phase = undefined;
    const steering = steeringLines(name, event);
    if (steering) return steering;
    switch (event.type) {
      case "run.started":
        if (event.run === 0) return [];
        return [
          line(`Run ${event.run} of ${name}, backlog: ${event.backlog}`, "heading"),
          ...(event.carried.notes ?? []).flatMap((text) => noteLines({ text })),
        ];
      case "run.interrupted":
        return [line("The run was interrupted here", "warning")];
      case "run.resumed":
        return [line(`Resuming the interrupted run of ${name}`, "heading")];
      case "run.slept":
        return [line(`  the machine slept for ${duration(event.ms)}, which counts against no limit`, "quiet")];
      case "run.stopping":
        if (event.now) return [line("Stopping now", "warning")];
        return [line(`Stopping after ${hasSeveral() ? "these iterations" : "this iteration"}`, "warning")];
      case "notice":
        return event.level === "info" ? block(event.text, "  ") : block(`warning: ${event.text}`, "  ", "warning");
      case "setup.started":
        return [passing(`  setup: ${event.step}${where(event)} …`)];
      case "setup.finished": {
        const { ok, step, ms } = event;
        return [verdict(ok, `setup: ${step} ${ok ? "done" : "failed"} (${duration(ms)})${where(event)}`)];
      }
      case "backlog.unavailable":
        return [line(`  warning: the backlog cannot be read: ${event.why}`, "warning")];
      case "check.started": {
        const isNew = phase !== event.phase;
        phase = event.phase;
        return [...(isNew ? PHASES[event.phase] : []), passing(`  check ${event.name} …`)];
      }
      case "check.finished":
        for (const its of workers.values()) {
          const isIts = event.tasks ? event.tasks.some((task) => task === its.task) : its === shown;
          if (!isIts || event.phase !== "iteration") continue;
          its.lastOutput = event.output ?? its.lastOutput;
          if (event.passed) its.failedChecks.delete(event.name);
          else its.failedChecks.add(event.name);
        }
        return checkResult(event);
      case "check.dropped":
        return [line(`  ${dropNotice(event.name)}`, "warning")];
      case "check.broken": {
        const text = `${namedChecks([event.name])} fails on the last good commit too, and gates nothing until it passes`;
        return [line(`  warning: ${text}`, "warning"), line(`    ${event.cause}`, "warning")];
      }
      case "task.excused":
        return [
          line(`  ${event.task} is not to blame, so it gets its ${event.restored ? "work and its " : ""}attempts back`),
        ];
      case "task.picked":
        return [line(`  chose ${event.task}: ${event.why}`)];
      case "iteration.started": {
        workers.set(worker, { ...nothingShown(), task: event.task });
        phase = undefined;
        const attempt = event.attempt > 1 ? ` (attempt ${event.attempt})` : "";
        return [BLANK, line(`── Iteration ${event.iteration} · ${event.task}: ${event.title}${attempt}`, "heading")];
      }
      case "agent.started":
        if (!event.rank || event.rank === rank) return ROLES[event.role];
        rank = event.rank;
        return [...ROLES[event.role], line(TAKEOVERS[rank], "warning")];
      case "agent.answering":
        if (!event.model || event.model === model) return [];
        model = event.model;
        return [line(`  the model is ${model}`)];
      case "agent.text":
        return block(event.text, QUOTE);
      case "agent.tool":
        return [line(`  [${event.tool}] ${oneLine(event.summary, 200)}`.trimEnd(), "quiet")];
      case "agent.retry":
        return [line(`  the agent tries again: ${event.why}`, "warning")];
      case "agent.finished": {
        const warning = event.result.unpriced && !isUnpriced ? [line(UNPRICED, "warning")] : [];
        isUnpriced ||= warning.length > 0;
        return [...agentEnd(event), ...warning];
      }
      case "proxy.denied": {
        const key = event.rule ?? event.host;
        if (shown.denied.has(key)) return [];
        shown.denied.add(key);
        const remedy = event.rule ? `. To allow it: ${allowCommand([event.rule], name)}` : "";
        return [line(`  ! the proxy denied ${event.host}${remedy}`, "warning")];
      }
      case "iteration.finished":
        return iterationResult(event, shown.lastOutput, [...shown.failedChecks]);
      case "work.shelved":
        return [line(`  the unfinished work on ${event.task} is kept in ${rescueRef(name, event.rescue)}`, "warning")];
      case "task.reopened":
        return [line(`  ${event.task} is open again`)];
      case "task.blocked":
        return [verdict(false, `${event.task} is blocked: ${event.reason}`)];
      case "review.finished":
        return [reviewResult(event)];
      case "draft.finished":
        return [BLANK, line("Auditing the backlog", "heading")];
      case "audit.finished":
        return [verdict(true, `${event.angle}: ${count(event.findings.length, "finding")}`)];
      case "wait.started":
        return [line(`  ${describeWait(event)}`, ["cooldown", "watch"].includes(event.reason) ? "quiet" : "warning")];
      case "pull.updated":
        return pullLines(event.pull);
      case "notification.failed": {
        const next = `"${event.title}" ${event.again ? "will be tried again" : "is given up"}`;
        return [line(`  warning: could not notify ${event.webhook}: ${event.why}. ${next}`, "warning")];
      }
      default:
        return landingLines(name, event, hasSeveral());
    }
  };
}
