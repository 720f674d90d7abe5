import { count } from "../base/format.js";
import type { MergedFinding } from "../report/findings.js";
import { BLANK, block, type Line, line } from "./line.js";

const TITLES: Record<MergedFinding["kind"], string> = { missing: "Missing", vague: "Vague", untestable: "Untestable" };

export function findingLines(findings: MergedFinding[]): Line[] {
  const groups = Object.entries(TITLES).flatMap(([wanted, title]) => {
    const group = findings.filter(({ kind }) => kind === wanted);
    if (group.length === 0) return [];
    const lines = group.flatMap(({ task, title, detail, angles }) => [
      line(`  · ${task && `${task}: `}${title} (${angles.join(", ")})`),
      ...block(detail, "      ", "quiet"),
    ]);
    return [line(`${title}: ${group.length}`, "heading"), ...lines, BLANK];
  });
  return [...groups, line(`The audit has ${count(findings.length, "finding")}.`)];
}
