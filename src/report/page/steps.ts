import { clockTime, dollars, duration, oneLine } from "../../base/format.js";
import { joined, type Mood } from "../forms/wording.js";
import type { IterationStep, Step } from "../report.js";
import { type Content, fold, type Html, h, marked } from "./html.js";
import type { Transcripts } from "./transcripts.js";

const NAMES = {
  setup: "Setup and first checks",
  pick: "Choosing the next task",
  review: "Review",
  checks: "All checks, on the finished work",
  interrupted: "Interrupted",
};

const RESULTS: Record<NonNullable<IterationStep["result"]>, [Mood, string]> = {
  done: ["good", "done"],
  progress: ["quiet", "progress"],
  failed: ["bad", "failed"],
  "gave-up": ["bad", "gave up"],
  void: ["warning", "does not count"],
};

function resultOf({ result, lostRace, question }: IterationStep): [Mood, string] {
  if (question) return ["warning", "asked a question"];
  if (lostRace) return ["quiet", "lost a race"];
  return result ? RESULTS[result] : ["quiet", "not ended"];
}

export function timeOfDay(ms: number, seconds = false): string {
  return clockTime(ms, seconds).slice(11);
}

export function stepName(step: Step): string {
  if (step.kind === "wait")
    return `${step.reason === "watch" ? "Watching for tasks" : "Waiting"}: ${oneLine(step.why, 200)}`;
  if (step.kind !== "iteration") return NAMES[step.kind];
  return oneLine(`${step.iteration}. ${step.task === step.title ? step.task : `${step.task}: ${step.title}`}`, 120);
}

export function stepFacts(step: Step): string {
  const result = step.kind === "iteration" && resultOf(step)[1];
  return joined([
    result,
    step.worker !== undefined && `worker ${step.worker}`,
    timeOfDay(Date.parse(step.startedAt)),
    duration(step.ms),
    step.cost !== null && dollars(step.cost),
  ]);
}

/** The id is on what is inside, so that a link to it opens the fold. */
export function stepRow(step: Step, id: string, transcripts: Transcripts): Html {
  const calls = step.calls.length > 0 && h("div.card", transcripts.folds(step));
  if (step.kind !== "iteration") {
    const label = marked("quiet", h("span.faint", stepName(step)));
    return fold(label, stepFacts(step), calls && h("div.item.inside", { id }, calls));
  }
  const inside: Content = [
    step.reason && h("p", oneLine(step.reason, 600)),
    step.checks.length > 0 && h("p.legend", step.checks.map(check)),
    transcripts.output(step),
    calls,
  ];
  const [mood] = resultOf(step);
  return fold(marked(mood, stepName(step)), stepFacts(step), h("div.item.inside", { id }, inside));
}

function check({ name, passed, ms, inWorkspace }: IterationStep["checks"][number]): Html {
  return marked(
    passed ? "good" : "bad",
    oneLine(name, 80),
    " ",
    h("span.facts", joined([duration(ms), inWorkspace && "in the agent's workspace"])),
  );
}
