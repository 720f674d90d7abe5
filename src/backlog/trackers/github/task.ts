import { DEPENDS, fieldsIn, valuesOf, verifyCommands } from "../../files/markdown/fields.js";
import { scanLines, withoutCode } from "../../files/markdown/lines.js";
import { type Priority, parsePriority } from "../../files/priority.js";
import { plainLine } from "../../files/text.js";
import type { Task } from "../../task.js";
import { isClaimLabel } from "./label-format.js";
import { markerOf, plainText } from "./posting.js";
import type { Comment, Issue } from "./schemas.js";

const OWN_COMMENTS_KEPT = 3;
const INLINE =
  /\b(?:blocked by|depends on)[:*\s]{1,6}((?:(?:[\w./:-]{0,200}#\d+|https:\S+)(?:, ?and |, ?| and | )?){1,50})/gi;

/** An issue with only what people with write access wrote. */
export type Vetted = { issue: Issue; isTrusted: boolean; comments: Comment[]; isExcluded: boolean };

export function taskOf({ issue, isTrusted, comments, isExcluded }: Vetted, repository: string): Task {
  const text = isTrusted ? plainText(issue.body) : "";
  const own = comments.filter(({ body }) => markerOf(body));
  const stale = new Set(own.slice(0, -OWN_COMMENTS_KEPT));
  const labels = issue.labels.filter((label) => !isClaimLabel(label));
  const parts = [
    `Issue #${issue.number} of ${repository}. Labels: ${labels.join(", ") || "none"}`,
    isTrusted ? text : "Its author has no write access, so its title and text are left out. Go by the comments below.",
    ...comments.filter((comment) => !stale.has(comment)).map(describeComment),
  ];
  return {
    id: String(issue.number),
    title: isTrusted ? plainLine(plainText(issue.title)) : `Issue #${issue.number} (its author has no write access)`,
    status: "open",
    dependsOn: blockersIn(text, repository).filter((id) => id !== String(issue.number)),
    // With a stranger's text left out and no word from a maintainer, there is nothing to work from.
    human: isExcluded || (!isTrusted && comments.length === own.length),
    verify: verifyCommands(fieldsIn(scanLines(text).lines)),
    body: parts.filter(Boolean).join("\n\n"),
  };
}

function describeComment({ user, body }: Comment): string {
  return `${markerOf(body) ? "Note from an earlier iteration" : `Comment by ${user?.login}`}:\n${plainText(body)}`;
}

function blockersIn(text: string, repository: string): string[] {
  const { lines } = scanLines(text);
  const listed = fieldsIn(lines).flatMap((field) => (DEPENDS.test(field.name) ? valuesOf(field) : []));
  const inline = lines.flatMap((line) => [...withoutCode(line.text).matchAll(INLINE)].map(([, list = ""]) => list));
  const numbers = [...listed, ...inline]
    .filter((value) => !/^\W*none\b/i.test(value))
    .flatMap((value) => [
      ...value.matchAll(/(?:(?<![\w.-])([\w.-]+\/[\w.-]+)(?:#|\/(?:issues|pull)\/)|(?<!\w)#)(\d{1,9})\b/g),
    ])
    .filter(([, where = repository]) => where.toLowerCase() === repository.toLowerCase())
    .map(([, , number]) => String(Number(number)));
  return [...new Set(numbers)];
}

/** From a label such as "P1", "priority: high" or "critical". */
export function labelPriority({ labels }: Issue): Priority | undefined {
  const label = labels.find((name) => /^(?:p\d\b|prio(?:rity)?\W|critical$|urgent$)|\Wpriority$/i.test(name));
  const priority = label === undefined ? undefined : parsePriority(label.replace(/^prio(?:rity)?\W+/i, ""));
  // An issue without such a label is of normal priority, whichever way the labels are spelt.
  return priority && { ...priority, isWord: true };
}
