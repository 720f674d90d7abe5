import { withoutCode } from "../markdown/lines.js";
import { type Priority, parsePriority } from "../priority.js";

// What people write into the title of an item or a heading. Nothing in backticks counts.

const ID =
  /^[*_~[(]{0,4}(?:(?:task|step|story) )?((?:[A-Z][A-Z0-9]{0,9}-){1,2}\d{1,6}[a-z]?(?:[.-]\d{1,4}){0,3}|[A-Za-z]\d{1,6}[a-z]?(?:[.-]\d{1,4}){0,3}|\d{1,4}(?:\.\d{1,4}){1,4}[a-z]?)(?=[*_~\]):.]{0,4}(?:\s|$))/i;
const NUMBERED = /^[*_~[]{0,4}(?:task|step|story) (\d{1,6}[a-z]?)(?=[*_~\]:.]{0,4}(?:\s|$))/i;
export const LABEL_WORD = "task|step|story|phase|stage|milestone|sprint|feature|issue|ticket|item|part";
const LABELLED = new RegExp(`^(?:(?:${LABEL_WORD}) )?#?(\\d{1,4}(?:\\.\\d{1,4})*[a-z]?)(?:[:.)]| [—–-])\\s+(.+)`, "i");
const HUMAN =
  /[[(](?:hitl|human|manual|human[ -]only|needs[ -]human|ready-for-human)[\])]|(?<!\S)[#@](?:hitl|human)\b|^\**(?:hitl|human)\**:/gi;
const PRIORITY = /\bpriority[:=] ?(\w+)|[[(](P\d)[\])]|[[(](critical|high|medium|low)(?: priority)?[\])]/gi;
const DEPENDS =
  /\b(?:blocked[ -]by|depends[ -]on|depends|deps)\b:? ?((?:#?[\w.-]*\d[a-z]?\b(?:, ?| and | ?& ?)?){1,50})/gi;

/** An id at the start of a title: T013, US-001 or 1.2. P1 is a priority. */
export function explicitId(title: string): string | undefined {
  const id = (ID.exec(title) ?? NUMBERED.exec(title))?.[1];
  return id === undefined || /^P\d$/i.test(id) ? undefined : id;
}

/** Splits a title such as "Phase 2: Pay" or "3. Pay", whose number serves as an id where a task has no box. */
export function splitLabel(text: string): { id: string; title: string } | undefined {
  const [, id, title] = explicitId(text) === undefined ? (LABELLED.exec(text) ?? []) : [];
  return id && title ? { id, title } : undefined;
}

/** The title after its id, which is always shown beside it. A title that is nothing but the id stays. */
export function withoutId(title: string, id: string): string {
  if (explicitId(title) !== id) return title;
  const start = title.indexOf(id);
  const [, closing = "", rest = ""] = /^(\S*)\s+(?:[:—–-]+\s+)?(.*)$/s.exec(title.slice(start + id.length)) ?? [];
  // In "**T1: Add a cart**" the emphasis goes on after the id.
  const emphasis = /[*_~]/.test(closing) ? "" : (/^[*_~]*/.exec(title)?.[0] ?? "");
  return rest.trim() === "" ? title : emphasis + rest;
}

export function isForHuman(title: string): boolean {
  return withoutCode(title).search(HUMAN) >= 0;
}

export function priorityTag(title: string): Priority | undefined {
  const [match] = withoutCode(title).matchAll(PRIORITY);
  return match && parsePriority(match[1] ?? match[2] ?? match[3] ?? "");
}

export function headingPriority(title: string): Priority | undefined {
  const word = /\b(critical|high|medium|low)(?:est)?[ -]priority\b/i.exec(title)?.[1];
  return word === undefined ? undefined : parsePriority(word);
}

export function dependencyTags(title: string): string[] {
  return [...withoutCode(title).matchAll(DEPENDS)].flatMap(([, list = ""]) => referencesIn(list));
}

export function referencesIn(text: string): string[] {
  return text.match(/\w+(?:[.-]\w+)*/g)?.filter((word) => /\d/.test(word)) ?? [];
}

/** A title in which nothing reads as a tag, an id, a box or a comment. */
export function inertTitle(title: string): string {
  const tagged = [HUMAN, PRIORITY, DEPENDS].some((tag) =>
    [title, withoutCode(title)].some((text) => text.search(tag) >= 0),
  );
  if (!tagged && !explicitId(title) && !/^[[(=:]|^\*\*\[|<!--|verify\**:.*`/i.test(title)) return title;
  return backticked(title);
}

export function backticked(title: string): string {
  return `\`${title.replaceAll("`", "'")}\``;
}
