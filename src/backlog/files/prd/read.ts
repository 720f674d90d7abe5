import type { Node } from "jsonc-parser";
import type { Task } from "../../task.js";
import { backlogError, quoted, type SourceLine } from "../backlog.js";
import { commandsIn, declaredCommands } from "../command.js";
import { titleIds, uniqueIds } from "../ids.js";
import { modelIn } from "../model.js";
import { type Priority, parsePriority, withPriorities } from "../priority.js";
import { isHumanLabel, statusOf } from "../status.js";
import { plainLine } from "../text.js";
import { type Group, ID_NAMES, type TaskNode, TITLE_NAMES } from "./find.js";
import { resolveDependencies } from "./links.js";
import { isStatusField, meaningOfTask } from "./status.js";
import type { Tool } from "./tools.js";
import { describe, entriesOf, firstScalar, idAt, type Property, propertiesOf, scalarOf } from "./tree.js";

const MAX_TITLE = 200;
const MAX_GROUP_CHARS = 2000;
const COMMAND = /^(?:verify|verification|validation|validate|test|check)(?:commands?|cmds?)$/;
const MAYBE_COMMAND = /^(?:verify|verification|validation|validate|test|check|checks)$/;
const LABELS = /^(?:labels?|tags|type|mode|kind|assignee|owner|executor)$/;
const HUMAN_FLAG = /^(?:hitl|human|manual|humanonly|needshuman|requireshuman)$/;

export function prdTasks(found: TaskNode[], text: string, locate: (node: Node) => SourceLine, tool?: Tool): Task[] {
  const named = found.map((entry) => ({ ...entry, ...readIdAndTitle(entry, text, locate) }));
  refuseDuplicates(named, locate);
  const ids = uniqueIds(
    named.map(({ given, title, groups }) => {
      const group = groups.at(-1)?.label ?? "";
      return given === undefined ? titleIds(title, group) : [() => given, () => `${plainLine(group)}/${given}`];
    }),
  );
  const describeGroup = groupDescriber(found);
  const tasks = named.map(({ node, title, groups }, index): Task => {
    const meaning = meaningOfTask(node, text, locate, tool);
    const properties = propertiesOf(node);
    const own = describe(properties.filter((property) => !isStatusField(property)));
    return {
      id: ids[index] ?? "",
      title,
      status: statusOf(meaning),
      dependsOn: [],
      human: meaning === "human" || properties.some(saysHuman),
      verify: [...new Set(findVerifyCommands(node))],
      body: [...groups.map(describeGroup), own].join("\n\n"),
      ...modelIn(properties.map(({ name, value }) => ({ name, value: scalarOf(value) ?? "" }))),
    };
  });
  const priorities = found.map(({ node }) => parsePriority(scalarOf(firstScalar(node, ["priority"])?.value) ?? ""));
  const records = found.map(({ node }) => node);
  const linked = tool?.link?.(tasks, records) ?? resolveDependencies(tasks, named, text, locate);
  return withPriorities(linked, inPhaseOrder(priorities, found));
}

/** Where each phase numbers its own tasks from the start, the numbers of a later phase follow those of the one before. */
function inPhaseOrder(priorities: (Priority | undefined)[], found: TaskNode[]): (Priority | undefined)[] {
  const ranks = priorities.flatMap((priority) => (priority?.isWord === false ? priority.value : []));
  const phases = found.map(({ groups }) => groups.at(-1)?.node.offset);
  const inPhases = new Set(ranks.map((rank, index) => `${phases[index]} ${rank}`));
  if (inPhases.size < found.length || new Set(ranks).size === found.length) return priorities;
  let [offset, highest] = [0, 0];
  return ranks.map((rank, index) => {
    if (index > 0 && phases[index] !== phases[index - 1]) offset = highest;
    highest = Math.max(highest, offset + rank);
    return { value: offset + rank, isWord: false };
  });
}

function readIdAndTitle({ node, key }: TaskNode, text: string, locate: (node: Node) => SourceLine) {
  const given = plainLine(idAt(text, firstScalar(node, ID_NAMES)?.value) ?? key ?? "") || undefined;
  const title = plainLine(scalarOf(firstScalar(node, TITLE_NAMES)?.value) ?? given ?? "");
  if (title === "") {
    const remedy = 'Write each task as an object, such as {"id": "US-001", "title": "…", "passes": false}.';
    throw backlogError(locate(node), "this task has no title, description or id", remedy);
  }
  return { given, title: title.length > MAX_TITLE ? `${[...title].slice(0, MAX_TITLE).join("")}…` : title };
}

/** Each phase may count its tasks from 1. Within one, an id stands for one task. */
function refuseDuplicates(
  named: (TaskNode & { given: string | undefined })[],
  locate: (node: Node) => SourceLine,
): void {
  const seen = new Map<string, Node>();
  for (const { given, groups, node } of named) {
    if (given === undefined) continue;
    const key = `${groups.at(-1)?.node.offset} ${given}`;
    const first = seen.get(key);
    if (first) {
      const problem = `duplicate id ${quoted(given)}: the task on line ${locate(first).line} has it too`;
      throw backlogError(locate(node), problem, "Give each task an id of its own.");
    }
    seen.set(key, node);
  }
}

function saysHuman({ name, value }: Property): boolean {
  if (HUMAN_FLAG.test(name)) return value.value === true;
  if (name === "afk") return value.value === false;
  return LABELS.test(name) && entriesOf(value).some((entry) => isHumanLabel(scalarOf(entry) ?? ""));
}

function findVerifyCommands(node: Node, within = false): string[] {
  return propertiesOf(node).flatMap(({ name, value }) => {
    const isDeclared = COMMAND.test(name) || (within && /^(?:commands?|cmd|run)$/.test(name));
    const isVerify = isDeclared || MAYBE_COMMAND.test(name);
    return entriesOf(value).flatMap((entry) => {
      if (entry.type === "object")
        return isVerify || /criteria|^acceptance$/.test(name) ? findVerifyCommands(entry, true) : [];
      if (entry.type !== "string" || !isVerify) return [];
      return isDeclared ? declaredCommands(entry.value) : commandsIn(entry.value);
    });
  });
}

/** Describes an object without the properties that lead to tasks. */
export function contextDescriber(found: TaskNode[]): (object: Node) => string {
  const leading = new Set<Node>();
  for (const { list } of found) {
    for (let node: Node | undefined = list; node && !leading.has(node); node = node.parent) leading.add(node);
  }
  return (object) => describe(propertiesOf(object).filter(({ value }) => !leading.has(value)));
}

function groupDescriber(found: TaskNode[]): (group: Group) => string {
  const describeObject = contextDescriber(found);
  const texts = new Map<Node, string>();
  return ({ node, label }) => {
    const text = texts.get(node) ?? `Part of: ${label}\n${describeObject(node)}`.slice(0, MAX_GROUP_CHARS).trim();
    texts.set(node, text);
    return text;
  };
}
