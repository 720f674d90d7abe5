import type { Finding } from "../run/reviewer-answers.js";

/** A finding, and the angles from which it was seen. */
export type MergedFinding = Finding & { angles: string[] };

const FILLERS = new Set(["a", "an", "the", "is", "are", "of", "to", "for", "and"]);

/** Two findings are one where they say the same of the same task, or name missing work in the same words. */
export function mergeFindings(reports: { angle: string; findings: Finding[] }[]): MergedFinding[] {
  const merged = new Map<string, MergedFinding>();
  for (const { angle, findings } of reports.toSorted((a, b) => a.angle.localeCompare(b.angle))) {
    for (const finding of findings) {
      const task = finding.kind === "missing" ? "" : finding.task;
      const key = JSON.stringify([finding.kind, task, task ? "" : gist(finding.title)]);
      const known = merged.get(key) ?? { ...finding, task, angles: [] };
      merged.set(key, known);
      if (!known.angles.includes(angle)) known.angles.push(angle);
      if (!known.detail.includes(finding.detail)) known.detail += `\n\n${finding.detail}`;
    }
  }
  return [...merged.values()];
}

/** The words of a title that carry its meaning. */
export function gist(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [title];
  return words.filter((word) => !FILLERS.has(word)).join(" ");
}
