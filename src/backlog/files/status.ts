import type { TaskStatus } from "../task-status.js";
import { backlogError, quoted, type SourceLine } from "./backlog.js";

/** `dropped` counts as done, and `human` as open. */
export type Meaning = TaskStatus | "dropped" | "human";

const WORDS: Record<Meaning, string> = {
  done: `done, complete, completed, closed, finished, pass, passed, passes, passing, resolved, fixed, merged, shipped,
    implemented, verified, validated, released, deployed, delivered, success, succeeded, true, yes`,
  dropped: `cancelled, canceled, dropped, skip, skipped, wontfix, wont do, will not do, not planned, obsolete, duplicate,
    superseded, archive, archived, rejected, abandoned, declined, removed, deprecated, descoped, out of scope, n/a,
    not applicable, not needed, invalid`,
  open: `open, opened, reopened, todo, pending, new, ready, ready for agent, ready for dev, afk, backlog, planned, planning,
    queued, next, not started, unstarted, not done, not complete, not completed, not implemented, incomplete, in progress,
    progress, doing, wip, started, active, ongoing, running, working, claimed, assigned, partial, partially, review,
    in review, needs review, under review, ready for review, testing, qa, fail, failed, failing, draft, proposed,
    approved, accepted, triaged, false, no`,
  blocked: "blocked, on hold, hold, waiting, stuck, paused, deferred, postponed, parked, icebox, someday",
  human: "hitl, human, ready for human, needs human, human only, manual, needs info, needs triage, needs decision",
};
const MEANINGS: Meaning[] = ["done", "dropped", "open", "blocked", "human"];
const SYMBOLS: [RegExp, Meaning][] = [
  [/^(?:[✅✓✔☑]|\[x\])/iu, "done"],
  [/^(?:[⬜☐🔲🚧⏳🔄]|\[ \])/u, "open"],
  [/^[⛔🚫]/u, "blocked"],
];

/** "In Progress", "in_progress" and "inProgress" are one word. */
export function normalizeWord(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

const VOCABULARY = new Map(
  MEANINGS.flatMap((meaning) => WORDS[meaning].split(",").map((word) => [normalizeWord(word), meaning] as const)),
);

export function meaningOfWord(word: string): Meaning | undefined {
  return VOCABULARY.get(normalizeWord(word));
}

/** The meaning of a value that may go on after its status, as in "✅ Done (2026-01-29)" or "blocked by 10". */
export function parseStatusText(value: string): Meaning | undefined {
  const words = value.slice(0, 200).match(/[\p{L}\p{N}'’]+/gu) ?? [];
  for (let count = Math.min(words.length, 4); count > 0; count--) {
    const meaning = meaningOfWord(words.slice(0, count).join(""));
    if (meaning) return meaning;
  }
  return words.length > 0 && !/^\[x\]$/i.test(value) ? undefined : SYMBOLS.find(([mark]) => mark.test(value))?.[1];
}

export function statusOf(meaning: Meaning): TaskStatus {
  if (meaning === "dropped") return "done";
  return meaning === "human" ? "open" : meaning;
}

export function unknownStatus(location: SourceLine, value: string): Error {
  return backlogError(
    location,
    `the status ${quoted(value)} is not understood`,
    "Use a status such as open, in progress, done, cancelled, blocked or ready-for-human.",
  );
}

/** Whether a label, type or assignee says that a human must do the task. */
export function isHumanLabel(label: string): boolean {
  return /^(?:hitl|humanintheloop)/.test(normalizeWord(label)) || meaningOfWord(label) === "human";
}

// Only these words are written for a status. Others, such as "in progress" or "cancelled", say more than we know.
const WRITABLE: Record<TaskStatus, RegExp> = {
  done: /^(?:done|completed?|closed|finished|passed|passing|resolved)$/,
  open: /^(?:open|todo|pending|new|ready|readyforagent|backlog|notstarted|planned|failing)$/,
  blocked: /^blocked$/,
};

/** Chooses the word for a status from those that a backlog already uses, or else in their letter case. */
export function detectStatusWords(used: string[]): Record<TaskStatus, string> {
  const plain = [...new Set(used)].filter((word) => /^[a-z][a-z _-]*$/i.test(word));
  const wordFor = (status: TaskStatus) =>
    plain.find((word) => WRITABLE[status].test(normalizeWord(word))) ?? inCaseOf(plain[0] ?? "a", status);
  return { open: wordFor("open"), done: wordFor("done"), blocked: wordFor("blocked") };
}

export function inCaseOf(model: string, word: string): string {
  if (!/[a-z]/.test(model)) return word.toUpperCase();
  return /^[A-Z]/.test(model) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
}
