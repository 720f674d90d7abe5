import { list, shortHash } from "../base/format.js";
import type { RunEvent } from "../run/events.js";
import type { BranchRequest } from "../wire/branch-request.js";
import { memberName } from "../wire/members.js";
import { type Line, line } from "./line.js";
import { output, verdict } from "./results.js";

/** The lines about the queue, the members and the branch. A lone worker's work never waits, so it has no queue to show. */
export function landingLines(name: string, event: RunEvent, hasSeveral: boolean): Line[] {
  switch (event.type) {
    case "landing.queued": {
      const { review, checkedOn } = event.submission;
      return hasSeveral && !(review && checkedOn) ? [line(`  ${event.task} waits to land`, "quiet")] : [];
    }
    case "landing.started":
      return hasSeveral ? [line(`  checking ${list(event.tasks)} on the tip of the branch`, "quiet")] : [];
    case "landing.split":
      return [line(`  ${list(event.tasks)} fail together, so they are checked in smaller groups`, "warning")];
    case "member.lost":
      return [
        line(`  warning: ${memberName(event.member)} has stopped. Start it again: sandbox up ${name}`, "warning"),
      ];
    case "member.returned":
      return [line(`  ${memberName(event.member)} is back`)];
    case "request.placed":
      return [line(`  ${describeRequest(event.request)}`)];
    case "request.withdrawn":
      return [line("  the request was withdrawn")];
    case "request.answered":
      if (event.outcome === "unchanged") return [line(`  ${event.why}`)];
      if (event.outcome === "done") return [verdict(true, event.why)];
      return [line(`  ! ${event.why}`, "warning"), ...output(event.detail)];
    case "branch.moved":
      return [line(`  the branch is now at ${shortHash(event.head)}`, "quiet")];
    case "task.rejected":
      return [line(`  ${event.task} was rejected, and is open again: ${event.why}`, "warning")];
    default:
      return [];
  }
}

function describeRequest(request: BranchRequest): string {
  if (request.do === "sync") return `asked to sync with ${request.branch} at ${shortHash(request.head)}`;
  if (request.do === "verify") return `asked to check ${shortHash(request.commit)}`;
  return `asked to take back ${list([request.task, ...request.also])}`;
}
