import { posix } from "node:path";
import type { NewTask, Task } from "../task.js";
import { backlogError, boundedContext, NoTask, type OpenedBacklog, quoted, singleFile } from "./backlog.js";
import { slugify } from "./ids.js";
import type { PrdFile } from "./prd/index.js";
import { endOfNode } from "./prd/syntax/syntax.js";
import { columnOf, endOfLine, yaml } from "./prd/syntax/yaml.js";
import { describe, type Property, propertiesOf, scalarOf, textAt } from "./prd/tree.js";
import { needsHuman, parseStatusText, statusOf, unclearStatusWarning } from "./status.js";
import type { Meaning } from "./status-words.js";
import { type Edit, editText, insertion, lineFinder, plainLine } from "./text.js";
import { unreadWarning } from "./warnings.js";

// BMAD's sprint-status.yaml gives each story's key a status. The stories themselves are in other files.

const NO_STORY = /^epic-(?:[^-]+$|\d+-(?!story|\d))|-retro(?:spective)?$/i;
const NUMBER = /^(\d+[a-z]?)-(\d+)[a-z]?-(?=.)/i;
const WORDS = { open: "backlog", done: "done", blocked: "blocked" };

type Story = Property & { meaning: Meaning; line: number; comments: string; end: number };

export function sprintIn({ root, syntax }: PrdFile): Property | undefined {
  return propertiesOf(root).find(({ name }) => syntax === yaml && name === "developmentstatus");
}

export function openBmad({ file, bytes, text, root }: PrdFile, sprint: Property): OpenedBacklog {
  const lineAt = lineFinder(text);
  const entries = propertiesOf(sprint.value)
    .filter(({ key }) => !NO_STORY.test(key))
    .map((entry) => {
      const meaning = parseStatusText(scalarOf(entry.value) ?? "");
      return { ...entry, meaning, line: lineAt(entry.node.offset), ...commentsAfter(text, entry) };
    });
  const stories = entries.filter((entry): entry is Story => entry.meaning !== undefined);
  const remedy = 'Write each story as "1-2-its-name: backlog", or with ready-for-dev, in-progress, review or done.';
  const unread = unreadWarning(
    file,
    entries.flatMap(({ meaning, line }) => (meaning ? [] : line)),
    remedy,
  );
  if (stories.length === 0) throw new NoTask("bmad", file, "it lists no story", unread[0] ?? remedy);
  refuseDuplicates(stories, file);
  const folder = textAt(root, "storylocation")?.replace("{project-root}/", "") ?? posix.dirname(file);
  const edited = (edits: Edit[]) => singleFile(file, editText(bytes, file, edits));
  const indent = " ".repeat(columnOf(text, sprint.value.offset));
  const last = propertiesOf(sprint.value).at(-1) ?? sprint;
  return {
    kind: "bmad",
    tasks: stories.map((story) => storyTask(story, folder)),
    context: boundedContext(describe(propertiesOf(root).filter((property) => property !== sprint)), file),
    howToMark: `In ${file}, set this story's status to "done".`,
    warnings: [
      ...stories.flatMap(({ meaning, line, value }) =>
        meaning === "unclear" ? unclearStatusWarning({ file, line }, value.value) : [],
      ),
      ...unread,
    ],
    withStatuses: (statuses) =>
      edited(
        stories.flatMap(({ key, meaning, value }) => {
          const status = statuses.get(key);
          return status && status !== statusOf(meaning) ? yaml.replace(text, value, WORDS[status]) : [];
        }),
      ),
    withTasks: (added) => edited([insertion(commentsAfter(text, last).end, newStories(entries, added, indent))]),
    withNote: (index, note) =>
      edited(stories.slice(index, index + 1).map(({ end }) => insertion(end, comment(note, indent)))),
  };
}

function storyTask({ key, meaning, comments }: Story, folder: string): Task {
  const words = plainLine(key.replace(NUMBER, "").replaceAll("-", " ")) || key;
  const source = `The story is in ${posix.join(folder, key)}.md. If that file does not exist, its epic describes it.`;
  return {
    id: key,
    title: words.charAt(0).toUpperCase() + words.slice(1),
    status: statusOf(meaning),
    dependsOn: [],
    human: needsHuman(meaning),
    verify: [],
    body: `${source}\n\n${comments}`.trim(),
  };
}

function refuseDuplicates(stories: Story[], file: string): void {
  const seen = new Map<string, number>();
  for (const { key, line } of stories) {
    const problem = `duplicate id ${quoted(key)}: the story on line ${seen.get(key)} has it too`;
    if (seen.has(key)) throw backlogError({ file, line }, problem, "Delete one of the two.");
    seen.set(key, line);
  }
}

/** A story has no field for text, so its text is the comment on its line and those that are indented below it. */
function commentsAfter(text: string, { node }: Property): { comments: string; end: number } {
  const below = new RegExp(`(?:(?:\\r\\n|\\r|\\n) {${columnOf(text, node.offset) + 1},}#[^\\r\\n]*)*`, "y");
  below.lastIndex = endOfLine(text, endOfNode(node));
  const end = below.lastIndex + (below.exec(text)?.[0].length ?? 0);
  return {
    comments: text
      .slice(endOfNode(node), end)
      .replace(/^ *# ?/gm, "")
      .trim(),
    end,
  };
}

function comment(text: string, indent: string): string {
  return text === ""
    ? ""
    : text
        .split("\n")
        .map((line) => `\n${indent}  # ${line}`.trimEnd())
        .join("");
}

/** New stories go on counting in the last epic. */
function newStories(existing: Property[], added: NewTask[], indent: string): string {
  const numbers = existing.flatMap(({ key }) => [NUMBER.exec(key)].filter((match) => match !== null));
  const epic = numbers.at(-1)?.[1] ?? "1";
  const highest = numbers.reduce((most, [, own, story]) => (own === epic ? Math.max(most, Number(story)) : most), 0);
  return added
    .map(({ title, body }, index) => {
      const key = `${epic}-${highest + index + 1}-${slugify(title)}`;
      // The key holds only a slug of the title, and must not read as a retrospective.
      const text = `${title}\n${body}`.trim();
      return `\n${indent}${NO_STORY.test(key) ? `${key}-story` : key}: ${WORDS.open}${comment(text, indent)}`;
    })
    .join("");
}
