import { DEPENDS, fieldsIn, valuesOf, verifyCommands } from "../files/markdown/fields.js";
import { scanLines, withoutCode } from "../files/markdown/lines.js";
import { modelIn } from "../files/model.js";
import { type Priority, parsePriority } from "../files/priority.js";
import { plainLine } from "../files/text.js";
import type { Task } from "../task.js";
import { isClaimLabel } from "./claims/format.js";
import type { Comment, Issue, IssueApi } from "./issue-api.js";
import { markerOf, plainText } from "./posting.js";

const OWN_COMMENTS_KEPT = 3;
const INLINE =
  /\b(?:blocked by|depends on)[:*\s]{1,6}((?:(?:[\w./:-]{0,200}#\d+|https:\S+|\[?\w{1,30}-\d+(?:\]\(\S+?\))?)(?:, ?and |, ?| and | )?){1,50})/gi;

/** An issue with only what people with write access wrote. */
export type Vetted = { issue: Issue; isTrusted: boolean; comments: Comment[]; isExcluded: boolean };

export function taskOf({ issue, isTrusted, comments, isExcluded }: Vetted, api: IssueApi): Task {
  const { id } = issue;
  const text = isTrusted ? plainText(issue.text) : "";
  const fields = fieldsIn(scanLines(text).lines);
  const own = comments.filter((comment) => markerOf(comment.text));
  const stale = new Set(own.slice(0, -OWN_COMMENTS_KEPT));
  // Whoever files an issue may be able to make up its labels.
  const labels = isTrusted
    ? `. Labels: ${issue.labels.filter((label) => !isClaimLabel(label)).join(", ") || "none"}`
    : "";
  const parts = [
    `Issue ${api.nameOf(id)}${labels}`,
    isTrusted ? text : "Its author has no write access, so its title and text are left out. Go by the comments below.",
    ...comments.filter((comment) => !stale.has(comment)).map(describeComment),
  ];
  const untitled = `Issue ${id.replace(/^\d+$/, "#$&")} (its author has no write access)`;
  return {
    id,
    title: isTrusted ? plainLine(plainText(issue.title)) : untitled,
    status: "open",
    dependsOn: blockersIn(text, api).filter((blocker) => blocker !== id),
    // With a stranger's text left out and no word from a maintainer, there is nothing to work from.
    human: isExcluded || (!isTrusted && comments.length === own.length),
    verify: verifyCommands(fields),
    body: parts.filter(Boolean).join("\n\n"),
    // In a bug report, "Model:" is as likely to say where the bug was seen.
    ...modelIn(fields.filter(({ name }) => name !== "model")),
  };
}

function describeComment({ author, text }: Comment): string {
  return `${markerOf(text) ? "Note from an earlier iteration" : `Comment by ${plainLine(author)}`}:\n${plainText(text)}`;
}

function blockersIn(text: string, api: IssueApi): string[] {
  const { lines } = scanLines(text);
  const listed = fieldsIn(lines).flatMap((field) => (DEPENDS.test(field.name) ? valuesOf(field) : []));
  const inline = lines.flatMap((line) => [...withoutCode(line.text).matchAll(INLINE)].map(([, list = ""]) => list));
  const values = [...listed, ...inline].filter((value) => !/^\W*none\b/i.test(value));
  return [...new Set(values.flatMap((value) => api.referencesIn(value)))];
}

/** From a label such as "P1", "priority: high" or "critical". */
export function labelPriority({ labels }: Issue): Priority | undefined {
  const label = labels.find((name) => /^(?:p\d\b|prio(?:rity)?\W|critical$|urgent$)|\Wpriority$/i.test(name));
  const priority = label === undefined ? undefined : parsePriority(label.replace(/^prio(?:rity)?\W+/i, ""));
  // An issue without such a label is of normal priority, whichever way the labels are spelt.
  return priority && { ...priority, isWord: true };
}
