import { dollars, shellWord } from "../base/format.js";
import type { Drafted } from "../controller/api/project.js";
import { findingLines } from "./audit.js";
import { BLANK, type Line, line } from "./line.js";
import { taskLines } from "./tasks.js";

/** `file` and `spec` are paths from the current folder. */
export function plannedLines({ tasks, problems, audit, cost }: Drafted, file: string, spec: string): Line[] {
  const { complete, findings } = audit;
  const again = `sandbox audit --spec ${shellWord(spec)} --tasks ${shellWord(file)}`;
  return [
    BLANK,
    ...taskLines(file, tasks),
    ...problems.map((problem) => line(`  warning: ${problem}`, "warning")),
    BLANK,
    ...(complete || findings.length > 0 ? findingLines(findings) : []),
    ...(findings.length > 0 ? [line(`Edit the file, or have a new audit add its findings: ${again} --write`)] : []),
    ...(complete ? [] : [line(`The audit is not complete. Run it again: ${again}`, "warning")]),
    ...(cost === null ? [] : [line(`It cost ${dollars(cost)}.`, "quiet")]),
    line(`Read the backlog, and then start: sandbox up --tasks ${shellWord(file)}`, "good"),
  ];
}
