import type { Report } from "../report.js";
import { diffCommand, isGoing, rescueCommand, splitBlocked } from "./wording.js";

type Action = { label: string; command: string };

/** The commands that come next. */
export function actions(report: Report): Action[] {
  const { state, run, unchecked } = report;
  const isCurrent = state !== "removed" && run.number === run.last;
  const read = unchecked ? [{ label: "Read the unchecked work", command: rescueCommand(unchecked) }] : [];
  return [...shipping(report, isCurrent), ...read, ...(isCurrent ? goingOn(report) : [])];
}

function shipping({ name, state, work, pullRequest }: Report, isCurrent: boolean): Action[] {
  if (work.verdict !== "ready" && work.verdict !== "look") return [];
  const read = { label: "Read the diff", command: diffCommand(work) };
  // `sandbox merge` takes what was fetched last, of which an old copy may know nothing.
  if (!work.latest && (!isCurrent || state === "unknown"))
    return [read, { label: "Merge it", command: `git merge ${work.to.slice(0, 10)}` }];
  const merge = { label: "Merge it", command: `sandbox merge ${name}` };
  if (pullRequest?.commit === work.to) return [read, merge];
  const label = pullRequest?.url ? "Or update the pull request" : "Or open a pull request";
  return [read, merge, { label, command: `sandbox pr ${name}` }];
}

function goingOn(report: Report): Action[] {
  const { name, run, work, counts, unchecked } = report;
  const { stopReason } = run;
  if (isGoing(report)) return [{ label: "Follow the run", command: `sandbox logs ${name} -f` }];
  // With no task blocked, the open ones wait for another sandbox's work.
  const hasWorkLeft = (counts.blocked === 0 && counts.open > 0) || report.open.some(({ answered }) => answered);
  const canGoOn = stopReason === "blocked" ? hasWorkLeft : stopReason !== "done";
  const { questions, failures } = splitBlocked(report);
  return [
    stopReason === "error" && { label: "Look around", command: `sandbox shell ${name}` },
    canGoOn && { label: stopReason === "auth" ? "Renew the credential, then" : "Go on", command: `sandbox up ${name}` },
    !canGoOn && questions.length > 0 && { label: "Once you have answered", command: `sandbox up ${name}` },
    failures.length > 0 && { label: "Retry what is blocked", command: `sandbox up ${name} --retry` },
    work.verdict === "merged" &&
      stopReason === "done" &&
      !unchecked &&
      !report.unlanded && { label: "Clear up", command: `sandbox rm ${name}` },
  ].filter((action) => action !== false);
}
