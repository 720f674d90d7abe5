import type { Commit, EventOf, RunEvent } from "../run/events.js";
import { applyEvent } from "../run/reduce.js";
import { emptyState } from "../run/state.js";
import { type RunSummary, summarize } from "../run/summary.js";
import { memberName } from "../wire/members.js";
import { dropNotice, flakeWarning } from "./phrases.js";
import type { Report, Step } from "./report.js";
import { Timeline } from "./timeline.js";
import { type WorkRange, WorkRangeTracker } from "./work-range.js";

const MOST_WARNINGS = 50;
const MOST_DENIED = 200;

/** The work of one iteration that passed its checks. */
export type Accepted = {
  seq: number;
  task: string;
  from: string;
  to: string;
  commits: Commit[];
  passed: string[];
  flags: string[];
  isRejected?: boolean;
};

/** What a report needs of a journal. Prompts and what the agent said are left behind. */
export type Digest = {
  summary: RunSummary;
  /** The last good commit when the run began. */
  start: string;
  work: WorkRange | undefined;
  endedAt: string;
  timeline: Step[];
  accepted: Accepted[];
  /** The syncs and rejections, which also change the work of earlier runs. */
  branchChanges: EventOf<"branch.moved" | "task.rejected">[];
  /** By task: its last failing output, and the commit on which its rescue ref builds. */
  outputs: Map<string, string>;
  shelvedOn: Map<string, string>;
  /**
   * Checks that failed on the finished work and have not passed since, and those that have never passed. Undefined
   * where the run did not get as far as its first checks.
   */
  checks: { failing: string[]; neverPassed: string[] } | undefined;
  /** Whether the last review found something that the backlog could not hold, and that no iteration has been told. */
  hasRemarks: boolean;
  denied: Report["denied"];
  warnings: string[];
};

export async function digestOf(events: AsyncIterable<RunEvent> | Iterable<RunEvent>): Promise<Digest> {
  const state = emptyState();
  const timeline = new Timeline();
  const work = new WorkRangeTracker();
  const accepted: Accepted[] = [];
  const branchChanges: Digest["branchChanges"] = [];
  const outputs = new Map<string, string>();
  const shelvedOn = new Map<string, string>();
  // The branch may move on while a worker has a task's work.
  const restsOn = new Map<string, string | undefined>();
  const denied = new Map<string, Report["denied"][number]>();
  const warnings = new Set<string>();
  // The loop forgets how the last checks went as soon as it goes on, though nothing has mended them yet.
  let lastPassed: Map<string, boolean> | undefined;
  let start = "";

  for await (const event of events) {
    if (event.type === "run.started") start = event.good;
    if (event.type === "work.shelved") shelvedOn.set(event.task, restsOn.get(event.task) ?? state.good);
    if (event.type === "checks.finished") lastPassed ??= new Map();
    if (event.type === "checks.finished" && event.phase === "final") {
      lastPassed = new Map(event.failed.map((name) => [name, false]));
      for (const name of event.passed) lastPassed.set(name, true);
    }
    if (event.type === "check.broken") lastPassed?.set(event.name, false);
    const warning = warningOf(event);
    if (warning && warnings.size < MOST_WARNINGS) warnings.add(warning);
    if (event.type === "proxy.denied") {
      const { host, rule = null } = event;
      const count = (denied.get(rule ?? host)?.count ?? 0) + 1;
      if (count > 1 || denied.size < MOST_DENIED) denied.set(rule ?? host, { host, rule, count });
    }
    if (event.type === "iteration.finished") {
      const { seq, task, head, detail, flags = [] } = event;
      for (const name of event.accepted?.passed ?? []) lastPassed?.set(name, true);
      restsOn.set(task, event.accepted ? undefined : event.base);
      if (detail) outputs.set(task, detail);
      // What a sync brings is the user's own, and no change of the task that resolved it.
      const from = state.tasks.get(task)?.sync ? head : state.good;
      if (event.accepted) accepted.push({ seq, task, from, to: head, ...event.accepted, flags });
    }
    if (event.type === "branch.moved") for (const name of event.passed) lastPassed?.set(name, true);
    if (event.type === "branch.moved" || event.type === "task.rejected") branchChanges.push(event);
    applyEvent(state, event);
    timeline.push(event);
    work.push(event);
  }

  const neverPassed = [...state.red].filter((name) => !state.green.has(name) && !lastPassed?.get(name));
  const failing = [...(lastPassed ?? [])].flatMap(([name, passed]) =>
    passed || neverPassed.includes(name) ? [] : name,
  );
  const remarks = state.remarks ? [`the last review found: ${state.remarks}`] : [];
  return {
    summary: summarize(state),
    start,
    work: work.range,
    endedAt: new Date(state.lastAt).toISOString(),
    timeline: timeline.steps,
    accepted,
    branchChanges,
    outputs,
    shelvedOn,
    checks: lastPassed && { failing, neverPassed },
    hasRemarks: Boolean(state.remarks),
    denied: [...denied.values()],
    warnings: [...remarks, ...warnings].slice(0, MOST_WARNINGS),
  };
}

function warningOf(event: RunEvent): string | undefined {
  if (event.type === "notice" && event.level === "warning") return event.text;
  if (event.type === "check.finished" && event.flaky) return flakeWarning(event.name);
  if (event.type === "check.dropped") return dropNotice(event.name);
  if (event.type === "member.lost") return `${memberName(event.member)} stopped during the run`;
  if (event.type === "notification.failed" && !event.again) return `${event.webhook} was not notified: ${event.why}`;
  return undefined;
}
