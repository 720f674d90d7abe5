import type { TaskStatus } from "../task-status.js";

/** `dropped` counts as done. `human` counts as open, and so does `unclear`, which is left to a human with a warning. */
export type Meaning = TaskStatus | "dropped" | "human" | "unclear";

// Only these words are written for a status. Others, such as "in progress" or "cancelled", say more than we know.
const WRITABLE: Record<TaskStatus, string> = {
  done: `done, complete, completed, closed, finished, passed, passing, resolved, completado, completada, hecho,
    terminado, concluído, feito, terminé, fait, erledigt, fertig, completato, fatto, 已完成, 完成, 完了`,
  open: `open, todo, pending, new, ready, ready for agent, backlog, not started, planned, failing, pendiente, abierto,
    por hacer, pendente, à faire, offen, da fare, 待办, 未开始, 未着手`,
  blocked: "blocked, bloqueado, bloqueada, bloqué, blockiert, bloccato",
};
const WORDS: [Meaning, string][] = [
  [
    "done",
    `${WRITABLE.done}, pass, passes, fixed, merged, shipped, implemented, verified, validated, released, deployed,
    delivered, success, succeeded, true, yes`,
  ],
  [
    "dropped",
    `cancelled, canceled, dropped, skip, skipped, wontfix, wont do, will not do, not planned, obsolete, duplicate,
    superseded, archive, archived, rejected, abandoned, declined, removed, deprecated, descoped, out of scope, n/a,
    not applicable, not needed, not required, no longer needed, no longer required, no longer relevant, invalid`,
  ],
  [
    "open",
    `${WRITABLE.open}, opened, reopened, ready for dev, ready for development, afk, planning, queued, next, unstarted,
    not done, not complete, not completed, not implemented, not yet started, not yet done, not yet implemented,
    incomplete, in progress, progress, doing, wip, started, active, ongoing, running, working, claimed, hooked, assigned,
    partial, partially, review, in review, needs review, under review, ready for review, testing, qa, fail, failed, draft,
    drafted, proposed, approved, accepted, triaged, false, no, en progreso, en curso, em andamento, en cours, in arbeit,
    in corso, 进行中`,
  ],
  [
    "blocked",
    `${WRITABLE.blocked}, on hold, hold, waiting, stuck, paused, deferred, postponed, parked, icebox, someday`,
  ],
  ["human", "hitl, human, ready for human, needs human, human only, manual, needs info, needs triage, needs decision"],
];
const SYMBOLS: [RegExp, TaskStatus][] = [
  [/^(?:[✅✓✔☑]|\[x\])/iu, "done"],
  [/^(?:[⬜☐🔲🚧⏳🔄]|\[[ ~]\])/u, "open"],
  [/^(?:[⛔🚫]|\[!\])/u, "blocked"],
];
const USUAL_SYMBOLS = { open: "⬜", done: "✅", blocked: "⛔" };
const USUAL_BOXES = { open: "[ ]", done: "[x]", blocked: "[!]" };

export type Vocabulary = Record<TaskStatus, string>;

/** "In Progress", "in_progress" and "inProgress" are one word. */
export function normalizeWord(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

const wordsIn = (list: string) => list.split(",").map(normalizeWord);
const MEANINGS = new Map(WORDS.flatMap(([meaning, list]) => wordsIn(list).map((word) => [word, meaning] as const)));

export function meaningOfWord(word: string): Meaning | undefined {
  return MEANINGS.get(normalizeWord(word));
}

/** The status of the symbol or the box that a text starts with. */
export function meaningOfSymbol(text: string): TaskStatus | undefined {
  return SYMBOLS.find(([symbol]) => symbol.test(text))?.[1];
}

/** Chooses the text for each status from those that a backlog already uses, or else makes one that looks like them. */
export function detectStatusWords(used: string[]): Vocabulary {
  const plain = [...new Set(used)].filter((text) =>
    /^(?:\[.\]|[\p{L}\p{So}](?:[\p{L}\p{So} *_-]|\ufe0f)*)$/u.test(text),
  );
  const wordFor = (status: TaskStatus) => {
    const words = wordsIn(WRITABLE[status]);
    const isSymbol = (text: string) => !/\p{L}{2}|[🚧⏳🔄~]/u.test(text) && meaningOfSymbol(text) === status;
    return plain.find((text) => words.includes(normalizeWord(text)) || isSymbol(text)) ?? like(plain[0] ?? "a", status);
  };
  return { open: wordFor("open"), done: wordFor("done"), blocked: wordFor("blocked") };
}

function like(model: string, status: TaskStatus): string {
  if (model.startsWith("[")) return USUAL_BOXES[status];
  const word = /\p{L}.*/u.exec(model)?.[0];
  return [/^\p{So}/u.test(model) && USUAL_SYMBOLS[status], word && inCaseOf(word, status)].filter(Boolean).join(" ");
}

export function inCaseOf(model: string, word: string): string {
  if (!/[a-z]/.test(model)) return word.toUpperCase();
  return /^[A-Z]/.test(model) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
}
