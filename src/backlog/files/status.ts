import type { TaskStatus } from "../task-status.js";
import { backlogError, formatLocation, quoted, type SourceLine } from "./backlog.js";
import { type Meaning, meaningOfSymbol, meaningOfWord, normalizeWord } from "./status-words.js";

const MAX_PHRASE_WORDS = 4;
const FILLER = /^[^\p{L}\p{N}]*(?:(?:and|all|fully|already|now|still|currently|successfully|100 ?%)\s+)*/iu;
const PARTLY = /^\W*(?:partial(?:ly)?|partly|in part|mostly|almost|nearly|half|\d\d? ?%(?= ?(?:done|complete|\W*$)))/i;
/** What follows a status is a remark if punctuation, a number or one of these words sets it off. */
const REMARK =
  /^\s*[^\p{L}\s_-]|^\s+-+\s|^[\s_-]+(?:\d|(?:by|on|in|at|as|of|to|via|with|for|from|since|until|because|due|after|per|see|pending|awaiting)(?!\p{L}))/iu;
/** These say when or how, and leave the status as it is. */
const ADVERB = /^(?:[\s_]+(?:successfully|already|now|today|yesterday|upstream|manually)(?!\p{L}))+/iu;
/** A remark that starts like this takes back a "done". */
const RESERVATION =
  /^\s*\?|^\W*(?:(?!(?:no|nothing|none|0)\b)\w+\W+){0,2}(?:but|except|pending|awaiting|needs|remaining|not yet|so far|untested|unverified)(?![a-z])/i;

/**
 * The meaning of a value that may go on after its status, as in "✅ Done (2026-01-29)" or "blocked by 10". It is
 * `unclear` where other words follow that may change it, as in "Duplicate check pending".
 */
export function parseStatusText(value: string): Meaning | undefined {
  const text = value
    .slice(0, 200)
    .replace(/^\[[x ~!]\]/i, "")
    .replace(FILLER, "");
  if (!/\p{L}|%/u.test(text)) return meaningOfSymbol(value);
  if (PARTLY.test(text)) return "open";
  const ends = [...text.matchAll(/[\p{L}\p{N}'’]+/gu)].map(({ 0: word, index }) => index + word.length);
  const end = ends.slice(0, MAX_PHRASE_WORDS).findLast((end) => meaningOfWord(text.slice(0, end)));
  const meaning = end === undefined ? undefined : meaningOfWord(text.slice(0, end));
  if (!meaning) return undefined;
  const rest = text.slice(end).replace(ADVERB, "");
  if (statusOf(meaning) === "done") return afterFinished(meaning, rest);
  return isRemark(rest) || !mayBeFinished(text) ? meaning : "unclear";
}

function isRemark(rest: string): boolean {
  return !/\p{L}/u.test(rest) || REMARK.test(rest);
}

/** What is left of "done" or "dropped" after the words that follow it. */
function afterFinished(meaning: Meaning, rest: string): Meaning {
  const further = parseStatusText(rest);
  if (further === meaning || further === "dropped") return meaning;
  if (meaning === "done" && PARTLY.test(rest)) return "open";
  const isTakenBack = RESERVATION.test(rest) || (meaning === "done" && /^\W*not\b/i.test(rest));
  return isRemark(rest) && !isTakenBack ? meaning : "unclear";
}

/** Whether a text that starts like an unfinished status may say the opposite, as "Review complete" does. */
function mayBeFinished(text: string): boolean {
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  if (words.at(-1) === "yet") return false;
  const isFinished = (word: string) => statusOf(meaningOfWord(word) ?? "open") === "done";
  return words.some((word, index) => word === "no" || (index > 0 && word === "not") || isFinished(word));
}

export function statusOf(meaning: Meaning): TaskStatus {
  if (meaning === "dropped") return "done";
  return meaning === "human" || meaning === "unclear" ? "open" : meaning;
}

export function needsHuman(meaning: Meaning | undefined): boolean {
  return meaning === "human" || meaning === "unclear";
}

const REMEDY = "Use a status such as open, in progress, done, cancelled, blocked or ready-for-human.";

export function unknownStatus(location: SourceLine, value: string): Error {
  return backlogError(location, `the status ${quoted(value)} is not understood`, REMEDY);
}

export function unclearStatusWarning(location: SourceLine, value: string): string {
  return `${formatLocation(location)}: the status ${quoted(value)} is not clear, so the task is left to a human. ${REMEDY}`;
}

/** Whether a label, type or assignee says that a human must do the task. */
export function isHumanLabel(label: string): boolean {
  return /^(?:hitl|humanintheloop)/.test(normalizeWord(label)) || meaningOfWord(label) === "human";
}
