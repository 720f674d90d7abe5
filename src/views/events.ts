import { clockTime, count, dollars, duration, list, oneLine, shortHash } from "../base/format.js";
import { allowCommand, dropNotice, excerptOf, flakeWarning, rescueRef } from "../report/phrases.js";
import { namedChecks, whyUnchecked } from "../run/checks/state.js";
import type { CheckPhase, EventOf, Role, RunEvent, Wait } from "../run/events.js";
import { BLANK, block, type Line, line, passing } from "./line.js";

const OUTPUT_LINES = 30;
const QUOTE = "  │ ";
const OUTPUT = "    │ ";

const ROLES: Record<Role, Line[]> = {
  work: [],
  pick: [BLANK, line("Choosing the next task", "heading")],
  accept: [line("  the reviewer looks at the work")],
  confirm: [line("  the reviewer looks whether the work was already there")],
  judge: [line("  the reviewer looks whether the goal is reached")],
  review: [BLANK, line("── Review", "heading")],
  audit: [],
};

const PHASES: Record<CheckPhase, Line[]> = {
  baseline: [BLANK, line("Checks before any change", "heading")],
  iteration: [],
  recheck: [line("  trying the last good commit, before the task is blocked")],
  request: [],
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

/** What a run's events look like, one after the other. Its end is left to the summary. */
export function eventView(name: string): (event: RunEvent) => Line[] {
  let denied = new Set<string>();
  let lastOutput: string | undefined;
  let phase: string | undefined;
  let model: string | undefined;
  const failedChecks = new Set<string>();

  return (event) => {
    switch (event.type) {
      case "run.started":
        return event.run > 0 ? [line(`Run ${event.run} of ${name}, backlog: ${event.backlog}`, "heading")] : [];
      case "run.interrupted":
        return [line("The run was interrupted here", "warning")];
      case "run.resumed":
        return [line(`Resuming the interrupted run of ${name}`, "heading")];
      case "run.slept":
        return [line(`  the machine slept for ${duration(event.ms)}, which counts against no limit`, "quiet")];
      case "run.stopping":
        return [line(event.now ? "Stopping now" : "Stopping after this iteration", "warning")];
      case "notice":
        return event.level === "info" ? block(event.text, "  ") : block(`warning: ${event.text}`, "  ", "warning");
      case "setup.started":
        return [passing(`  setup: ${event.step} …`)];
      case "setup.finished":
        return [verdict(event.ok, `setup: ${event.step} ${event.ok ? "done" : "failed"} (${duration(event.ms)})`)];
      case "backlog.unavailable":
        return [line(`  warning: the backlog cannot be read: ${event.why}`, "warning")];
      case "check.started": {
        const isNew = phase !== event.phase;
        phase = event.phase;
        return [...(isNew ? PHASES[event.phase] : []), passing(`  check ${event.name} …`)];
      }
      case "check.finished":
        lastOutput = event.output ?? lastOutput;
        if (event.passed) failedChecks.delete(event.name);
        else failedChecks.add(event.name);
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
        denied = new Set();
        failedChecks.clear();
        phase = lastOutput = undefined;
        const attempt = event.attempt > 1 ? ` (attempt ${event.attempt})` : "";
        return [BLANK, line(`── Iteration ${event.iteration} · ${event.task}: ${event.title}${attempt}`, "heading")];
      }
      case "agent.started":
        return ROLES[event.role];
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
      case "agent.finished":
        return agentEnd(event);
      case "proxy.denied": {
        const key = event.rule ?? event.host;
        if (denied.has(key)) return [];
        denied.add(key);
        const remedy = event.rule ? `. To allow it: ${allowCommand(name, [event.rule])}` : "";
        return [line(`  ! the proxy denied ${event.host}${remedy}`, "warning")];
      }
      case "iteration.finished":
        return iterationResult(event, lastOutput, [...failedChecks]);
      case "work.shelved":
        return [line(`  the unfinished work on ${event.task} is kept in ${rescueRef(name, event.rescue)}`, "warning")];
      case "task.reopened":
        return [line(`  ${event.task} is open again`)];
      case "task.blocked":
        return [verdict(false, `${event.task} is blocked: ${event.reason}`)];
      case "review.finished":
        return [reviewResult(event)];
      case "audit.finished":
        return [verdict(true, `${event.angle}: ${count(event.findings.length, "finding")}`)];
      case "wait.started":
        return [line(`  ${describeWait(event)}`, ["cooldown", "watch"].includes(event.reason) ? "quiet" : "warning")];
      case "notification.failed": {
        const next = `"${event.title}" ${event.again ? "will be tried again" : "is given up"}`;
        return [line(`  warning: could not notify ${event.webhook}: ${event.why}. ${next}`, "warning")];
      }
      default:
        return [];
    }
  };
}

function verdict(isGood: boolean, text: string): Line {
  return line(`  ${isGood ? "✓" : "✗"} ${text}`, isGood ? "good" : "bad");
}

function output(text: string | undefined): Line[] {
  return block(text && excerptOf(text, OUTPUT_LINES, "sandbox logs --json"), OUTPUT);
}

function checkResult(event: EventOf<"check.finished">): Line[] {
  const { name, passed, flaky, gating, phase, ms, why, output: text } = event;
  if (flaky) return [line(`  ! ${flakeWarning(name)}. The first time: ${why}`, "warning"), ...output(text)];
  if (passed) return [verdict(true, `check ${name} passed (${duration(ms)})`)];
  const note = gating || phase !== "iteration" ? "" : "; it was red already, so it does not count";
  return [verdict(false, `check ${name} failed (${duration(ms)})${why ? `: ${why}` : ""}${note}`), ...output(text)];
}

function agentEnd({ role, ms, result: { end, cost } }: EventOf<"agent.finished">): Line[] {
  if (end.how !== "answered") return block(`the agent ended early: ${end.why}`, "  ", "warning");
  if (role !== "work") return [];
  return [line(`  the agent took ${duration(ms)}${cost === undefined ? "" : ` and ${dollars(cost)}`}`, "quiet")];
}

function iterationResult(
  event: EventOf<"iteration.finished">,
  shown: string | undefined,
  failedChecks: string[],
): Line[] {
  const { task, result, accepted, flags = [], detail } = event;
  const reason = event.reason ? `: ${event.reason}` : "";
  const heads: Record<typeof result, Line> = {
    done:
      failedChecks.length > 0 || accepted?.passed.length === 0
        ? line(`  ✓ ${task} is done, but ${whyUnchecked(failedChecks)}`, "warning")
        : verdict(true, `${task} is done`),
    progress: line(`  → progress on ${task}${reason}`),
    failed: verdict(false, `the attempt at ${task} failed${reason}`),
    "gave-up": verdict(false, `the agent gave up on ${task}${reason}`),
    void: line(`  this iteration does not count${reason}`, "warning"),
  };
  const isRepeated = shown?.trim() && detail?.includes(shown.trim().slice(-200));
  return [
    heads[result],
    ...(isRepeated ? [] : output(detail)),
    ...(accepted?.commits ?? []).map(({ hash, subject }) => line(`    ${shortHash(hash)} ${subject}`, "quiet")),
    ...flags.map((flag) => line(`  ! flagged: ${flag}`, "warning")),
  ];
}

function reviewResult({ understood, added, amended }: EventOf<"review.finished">): Line {
  if (!understood) return line("  the review gave no verdict, so these commits will be reviewed again", "warning");
  const changes = [added.length > 0 && `added ${list(added)}`, amended.length > 0 && `amended ${list(amended)}`];
  return line(`  the review ${changes.filter(Boolean).join(" and ") || "found nothing"}`);
}
