import type { Flag } from "./report.js";

/** A change that the host finds in a diff. `what` is one line, which reads after the path and quotes the agent's text. */
export type RiskyChange = { kind: Flag["kind"]; path: string; what: string };

export const POSSIBLE_SECRET = "commits a possible secret";
const EMPTIED_TEST = "empties a test";

/** The journal has the runner's flags as sentences. In the shorter wording, `$<name>` stands for a captured part. */
const SENTENCES: [RegExp, Flag["kind"], string][] = [
  [/^deleted the test file (.+)$/s, "test", "deletes this test file"],
  [/^deleted a test from (.+)$/s, "test", "deletes a test"],
  [/^skipped a test in (.+)$/s, "test", "skips a test"],
  [/^changed the protected file (.+)$/s, "protected", "changes a protected file"],
  [/^emptied a test in (.+)$/s, "test", EMPTIED_TEST],
  [/^changed ((?:.*\/)?\.gitignore)$/s, "other", "changes what git ignores"],
  [/^committed a possible secret \([^)]+\) in (.+), (?<rest>line \d+.*)$/s, "other", `${POSSIBLE_SECRET} at $<rest>`],
];

const ORDER: Flag["kind"][] = ["test", "protected", "runs", "link", "source", "dependency", "other"];

/** Joins what the runner flagged in each iteration and what the host finds in the diff into one list. */
export function listRisks(
  byRunner: { task: string; flags: string[] }[],
  byHost: RiskyChange[],
  tasksThatChanged: (path: string) => string[],
): Flag[] {
  const found = new Map<string, Flag>();
  for (const { task, flags } of byRunner) {
    for (const sentence of flags) {
      const flag = found.get(sentence) ?? flagOf(sentence);
      found.set(sentence, flag);
      if (!flag.tasks.includes(task)) flag.tasks.push(task);
    }
  }
  return [...found.values(), ...byHost.map((change) => ({ ...change, tasks: tasksThatChanged(change.path) }))].sort(
    (a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind),
  );
}

function flagOf(sentence: string): Flag {
  for (const [pattern, kind, what] of SENTENCES) {
    const path = pattern.exec(sentence)?.[1];
    if (path) return { kind, path, what: sentence.replace(pattern, what), tasks: [] };
  }
  return { kind: "other", path: null, what: sentence, tasks: [] };
}

/** The first release did not find the other risks, so they must not fail a program that passes no `approve`. */
export function needsApproval({ kind, what }: Flag): boolean {
  return kind !== "other" && what !== EMPTIED_TEST;
}

export function describeRisk({ path, what }: Flag): string {
  return path === null ? what : `${path}: ${what}`;
}
