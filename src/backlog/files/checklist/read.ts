import type { Task } from "../../task.js";
import { TaskNames } from "../dependencies.js";
import { splitNumber, titleIds, uniqueIds } from "../ids.js";
import { DEPENDS, type Field, fieldsIn, valuesOf, verifyCommands } from "../markdown/fields.js";
import type { Line } from "../markdown/lines.js";
import { modelIn } from "../model.js";
import { type Priority, parsePriority, withPriorities } from "../priority.js";
import { isHumanLabel, needsHuman } from "../status.js";
import { plainLine } from "../text.js";
import { idOf } from "./entries.js";
import type { Item, Outline, Section } from "./outline.js";
import { describeRow } from "./rows.js";
import { dependencyTags, headingPriority, isForHuman, priorityTag, referencesIn, withoutId } from "./tags.js";

const MAX_SHARED_CHARS = 2000;

type Inherited = { priority: Priority | undefined; human: boolean; model?: string };

export function checklistTasks({ items, sections }: Outline): Task[] {
  const ids = assignIds(items);
  const names = new TaskNames();
  const shortNames = new TaskNames();
  for (const [item, id] of ids) {
    names.add(idOf(item) ?? id, id);
    // A table may say "002" for BEE-002, or give the title.
    if (item.row) for (const name of [splitNumber(id)?.digits ?? id, item.title]) shortNames.add(name, id);
  }
  const prose = new Map(sections.map((section) => [section, proseText(section.prose).slice(0, MAX_SHARED_CHARS)]));
  const inherited = new Map<Item | undefined, Inherited>();
  const tasks = items.map((item): Task => {
    const fields = [...(item.fields ?? []), ...fieldsIn(item.notes)];
    const own = inherit(item, fields, inherited.get(item.parent));
    inherited.set(item, own);
    const above = [item, ...ancestorsOf(item)].map((other) => ids.get(other));
    // Checklists are pruned as they go, so a name that is no longer there was done.
    const named = dependencyReferences(item, fields).flatMap((name) => names.find(name) ?? shortNames.find(name) ?? []);
    const nested = item.children.flatMap((child) => (child.optional ? [] : (ids.get(child) ?? [])));
    return {
      id: ids.get(item) ?? "",
      title: plainLine(withoutId(item.title, ids.get(item) ?? "")),
      status: item.status ?? "open",
      dependsOn: [...new Set([...named.filter((id) => !above.includes(id)), ...nested])],
      human: own.human,
      verify: verifyCommands([...inlineVerify(item), ...fields]),
      body: taskBody(item, prose),
      ...(own.model && { model: own.model }),
      ...(item.optional && { optional: true }),
    };
  });
  return withPriorities(
    tasks,
    items.map((item) => inherited.get(item)?.priority),
  );
}

function assignIds(items: Item[]): Map<Item, string> {
  const ids = uniqueIds(
    items.map((item) => {
      const { title, parent, sections } = item;
      const id = idOf(item);
      return [...(id ? [() => id] : []), ...titleIds(title, parent?.title ?? sections.at(-1)?.title ?? "")];
    }),
  );
  return new Map(items.map((item, index) => [item, ids[index] ?? ""]));
}

function inherit(item: Item, fields: Field[], parent: Inherited | undefined): Inherited {
  const headings = item.sections.map(({ title }) => title).reverse();
  const field = fields.find(({ name }) => name === "priority");
  const priority =
    priorityTag(item.title) ??
    (field && parsePriority(field.value)) ??
    (item.optional ? parsePriority("optional") : undefined) ??
    parent?.priority ??
    headings.map(headingPriority).find(Boolean);
  const typed = fields.some(({ name, value }) => /^(?:type|mode|owner|status)$/.test(name) && isHumanLabel(value));
  const isKept = typed || needsHuman(item.stated?.[0]?.meaning) || [item.title, ...headings].some(isForHuman);
  return { priority, human: isKept || parent?.human === true, model: modelIn(fields).model ?? parent?.model };
}

function dependencyReferences(item: Item, fields: Field[]): string[] {
  const listed = fields.filter(({ name }) => DEPENDS.test(name)).flatMap(valuesOf);
  const values = listed.filter((value) => !/^\W*none/i.test(value));
  const titles = item.row ? values.flatMap((value) => value.split(",")) : [];
  return [...dependencyTags(item.title), ...values.flatMap(referencesIn), ...titles];
}

/** Finds a Verify command in the title itself, as in "Add login (verify: `npm test`)". */
function inlineVerify({ title, line }: Item): Field[] {
  const label = /^[^`]*(?:`[^`]*`[^`]*)*?\bverify\**:\**\s*(?=`)/i.exec(title.slice(0, 2000));
  return label ? [{ name: "verify", value: title.slice(label[0].length), start: line.start, line, below: [] }] : [];
}

function ancestorsOf({ parent }: Item): Item[] {
  return parent ? [...ancestorsOf(parent), parent] : [];
}

function taskBody(item: Item, prose: Map<Section, string>): string {
  const headings = item.sections.map(({ title }) => title).filter(Boolean);
  const section = item.sections.at(-1);
  const parts = [
    headings.length > 0 ? `Section: ${headings.join(" > ").slice(0, MAX_SHARED_CHARS)}` : "",
    section && section.level > 1 ? prose.get(section) : "",
    ...ancestorsOf(item).map((above) => `Part of: ${ownText(above, 20).slice(0, MAX_SHARED_CHARS)}`),
    item.row ? describeRow(item.row) : ownText(item, item.notes.length),
    item.children.length > 0 ? `Its parts:\n${item.children.map(({ title }) => `- ${title}`).join("\n")}` : "",
  ];
  return parts.filter(Boolean).join("\n\n");
}

function ownText({ title, notes }: Item, lines: number): string {
  return [title, ...notes.slice(0, lines).map(({ raw }) => raw)].join("\n").trimEnd();
}

function proseText(lines: Line[]): string {
  return lines
    .map(({ kind, raw, text }) => (kind === "text" ? text.trimEnd() : raw))
    .filter((text) => !/^(?:RALPH_DONE|-{3,})$/.test(text))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** All that the file says outside its tasks and their sections. */
export function checklistContext({ items, sections }: Outline): string {
  const withTasks = new Set(items.map((item) => item.sections.at(-1)));
  return sections
    .filter((section) => section.level <= 1 || !withTasks.has(section))
    .map(({ level, title, prose }) => ({ heading: `${"#".repeat(level)} ${title}`.trim(), text: proseText(prose) }))
    .filter(({ text }) => text !== "")
    .map(({ heading, text }) => `${heading}\n${text}`)
    .join("\n\n");
}
