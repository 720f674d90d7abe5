import { dollars, duration, list, shortHash } from "../base/format.js";
import { excerptOf, flakeWarning } from "../report/phrases.js";
import { whyUnchecked } from "../run/checks/state.js";
import type { EventOf, RunEvent } from "../run/events.js";
import { block, type Line, line } from "./line.js";

// The lines that say how a check, a call, an iteration or a review has ended.

const OUTPUT_LINES = 30;
const OUTPUT = "    │ ";

export function where({ checker }: RunEvent): string {
  return checker ? " in the clean checkout" : "";
}

export function verdict(isGood: boolean, text: string): Line {
  return line(`  ${isGood ? "✓" : "✗"} ${text}`, isGood ? "good" : "bad");
}

export function output(text: string | undefined): Line[] {
  return block(text && excerptOf(text, OUTPUT_LINES, "sandbox logs --json"), OUTPUT);
}

export function checkResult(event: EventOf<"check.finished">): Line[] {
  const { name, passed, flaky, gating, phase, ms, why, output: text } = event;
  if (flaky) return [line(`  ! ${flakeWarning(name)}. The first time: ${why}`, "warning"), ...output(text)];
  if (passed) return [verdict(true, `check ${name} passed (${duration(ms)})${where(event)}`)];
  const note = gating || phase !== "iteration" ? "" : "; it was red already, so it does not count";
  const failure = `check ${name} failed (${duration(ms)})${where(event)}${why ? `: ${why}` : ""}${note}`;
  return [verdict(false, failure), ...output(text)];
}

export function agentEnd({ role, ms, result: { end, cost } }: EventOf<"agent.finished">): Line[] {
  if (end.how !== "answered") return block(`the agent ended early: ${end.why}`, "  ", "warning");
  if (role !== "work") return [];
  return [line(`  the agent took ${duration(ms)}${cost === undefined ? "" : ` and ${dollars(cost)}`}`, "quiet")];
}

export function iterationResult(
  event: EventOf<"iteration.finished">,
  shown: string | undefined,
  failedChecks: string[],
): Line[] {
  const { task, result, accepted, flags = [], detail } = event;
  if (event.question !== undefined) {
    return [
      line(`  ? the agent has a question on ${task}, which spends no attempt:`, "warning"),
      ...block(event.question, OUTPUT),
    ];
  }
  const reason = event.reason ? `: ${event.reason}` : "";
  const heads: Record<typeof result, Line> = {
    done:
      failedChecks.length > 0 || accepted?.passed.length === 0
        ? line(`  ✓ ${task} is done, but ${whyUnchecked(failedChecks)}`, "warning")
        : verdict(true, `${task} is done`),
    progress: event.lostRace
      ? line(`  ↻ ${task} goes back to its agent, at no cost in attempts${reason}`, "warning")
      : line(`  → progress on ${task}${reason}`),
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

export function reviewResult({ understood, added, amended }: EventOf<"review.finished">): Line {
  if (!understood) return line("  the review gave no verdict, so these commits will be reviewed again", "warning");
  const changes = [added.length > 0 && `added ${list(added)}`, amended.length > 0 && `amended ${list(amended)}`];
  return line(`  the review ${changes.filter(Boolean).join(" and ") || "found nothing"}`);
}
