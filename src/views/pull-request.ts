import { shortHash } from "../base/format.js";
import type { PullStatus } from "../wire/pull-request.js";
import { block, type Line, line } from "./line.js";

/** Where the runner's pull request stands, and what keeps it from being current. */
export function pullLines({ number, url, commit, problems }: PullStatus): Line[] {
  const at = commit ? ` is at ${shortHash(commit)}` : "";
  return [
    ...(url ? [line(`  pull request #${number}${at}: ${url}`)] : []),
    ...problems.flatMap((problem) => block(`warning: ${problem.replaceAll("\n", "\n  ")}`, "  ", "warning")),
  ];
}
