import type { Node } from "jsonc-parser";
import { meaningOfWord } from "../status-words.js";
import { isStatusField, isUnfinished } from "./status.js";
import { entriesOf, firstScalar, type Property, propertiesOf } from "./tree.js";

/** Where a task stands in the file. */
export type TaskNode = {
  node: Node;
  /** The array, or the object keyed by id, that holds the task. */
  list: Node;
  listName: string;
  /** The task's key, in a list keyed by id. */
  key: string | undefined;
  /** The phases or epics around it, outermost first. */
  groups: Group[];
};
export type Group = { node: Node; label: string };

export const ID_NAMES = ["id", "taskid", "storyid", "featureid", "key", "number"];
export const TITLE_NAMES = [
  "title",
  "name",
  "summary",
  "subject",
  "task",
  "story",
  "feature",
  "description",
  "text",
  "content",
];

// In order of preference, for a file in which nothing has a status yet.
const TASK_LISTS = [
  "userstories",
  "stories",
  "tasks",
  "tickets",
  "issues",
  "todos",
  "todo",
  "workitems",
  "backlog",
  "items",
  "features",
  "requirements",
  "",
];
const GROUP_LISTS = /^(?:phases|epics|milestones|sprints|waves|stages|sections|groups|categories)$/;
const NEVER_TASKS =
  /criteria|^(?:acceptance|qualitygates|subtasks|metadata|meta|history|changelog|log|risks|decisions)$/;

/** The lists of tasks, wherever they are. What lies within a task belongs to it. */
export function findTasks(root: Node): TaskNode[] {
  const all = search(root, "", []);
  const isKnown = ({ listName }: TaskNode) => TASK_LISTS.includes(listName);
  const marked = all.filter(({ node }) => hasStatus(node));
  const known = marked.filter(isKnown);
  // Beside a list with a usual name, only `passes` makes another list one of tasks: risks and goals have a status too.
  const passes = ({ node }: TaskNode) => propertiesOf(node).some(({ name }) => name === "passes");
  const unmarked = TASK_LISTS.find((name) => all.some(({ listName, node }) => listName === name && hasTitle(node)));
  const chosen = known.length > 0 || unmarked !== undefined ? [...known, ...marked.filter(passes)] : marked;
  const names = new Set(chosen.length > 0 ? chosen.map(({ listName }) => listName) : [unmarked]);
  const listed = all.filter(({ listName }) => names.has(listName));
  return listed.length > 0 ? listed : keyedTasks(root, "");
}

/** The entries of an object with any name or none, as in {"0": {"title": "…", "status": "open"}}. */
function keyedTasks(list: Node, listName: string): TaskNode[] {
  const properties = propertiesOf(list).filter(({ name }) => !NEVER_TASKS.test(name));
  if (properties.some(({ name, value }) => TASK_LISTS.includes(name) && value.type === "array")) return [];
  const marked = properties.filter(({ value }) => hasStatus(value));
  // One object with a status, such as "project", is no list unless it is numbered.
  if (marked.length < 2 && !marked.some(({ key, value }) => /\d/.test(key) || firstScalar(value, ID_NAMES))) {
    return properties.flatMap(({ name, value }) => keyedTasks(value, name));
  }
  return properties
    .filter(({ key, value }) => hasStatus(value) || (hasTitle(value) && /\d/.test(key)))
    .map(({ key, value }) => ({ node: value, list, listName, key, groups: [] }));
}

/** The objects that have a title and seem unfinished but are no tasks, such as `bugs` beside `tasks`. */
export function unreadTasks(root: Node, found: TaskNode[]): Node[] {
  const lists = new Set(found.map(({ list }) => list));
  const tasks = new Set(found.map(({ node }) => node));
  const isInTask = (node: Node | undefined): boolean =>
    node !== undefined && (tasks.has(node) || isInTask(node.parent));
  // On a board, the name of the list is the status, as in "in_progress".
  const seemsUnfinished = ({ node, listName }: TaskNode) =>
    hasStatus(node) ? isUnfinished(node) : /^(?:open|blocked)$/.test(meaningOfWord(listName) ?? "");
  const elsewhere = search(root, "", []).filter((entry) => !lists.has(entry.list) && seemsUnfinished(entry));
  const keys = new Set(found.flatMap(({ node }) => propertiesOf(node).map(({ key }) => key)));
  const alike = [...lists]
    .flatMap((list) => propertiesOf(list).map(({ value }) => value))
    .filter((node) => propertiesOf(node).every(({ key }) => keys.has(key)));
  return [...elsewhere.map(({ node }) => node), ...alike].filter((node) => hasTitle(node) && !isInTask(node));
}

function search(node: Node, name: string, groups: Group[]): TaskNode[] {
  if (NEVER_TASKS.test(name)) return [];
  if (node.type === "array") return entriesOf(node).flatMap((entry) => visit(entry, node, name, undefined, groups));
  const properties = propertiesOf(node);
  const isKeyed = name !== "" && (TASK_LISTS.includes(name) || GROUP_LISTS.test(name));
  if (isKeyed && properties.every(({ value }) => value.type === "object")) {
    return properties.flatMap(({ key, value }) => visit(value, node, name, key, groups));
  }
  return properties.flatMap((property) => searchProperty(property, groups));
}

function searchProperty({ key, name, value }: Property, groups: Group[]): TaskNode[] {
  const isWrapper = value.type === "object" && !TASK_LISTS.includes(name) && !GROUP_LISTS.test(name);
  return search(value, name || key, isWrapper ? [...groups, { node: value, label: key }] : groups);
}

function visit(node: Node, list: Node, listName: string, key: string | undefined, groups: Group[]): TaskNode[] {
  const itself = [{ node, list, listName, key, groups }];
  const mayHoldTasks = GROUP_LISTS.test(listName) || /^(?:features|)$/.test(listName);
  if (node.type !== "object" || (hasStatus(node) && !mayHoldTasks)) return itself;
  const label = key ?? String(firstScalar(node, [...ID_NAMES, ...TITLE_NAMES])?.value.value ?? listName);
  const within = propertiesOf(node).flatMap((property) => searchProperty(property, [...groups, { node, label }]));
  if (GROUP_LISTS.test(listName)) {
    const hasList = propertiesOf(node).some(({ name, value }) => TASK_LISTS.includes(name) && !holdsText(value));
    return hasList || within.some((found) => hasStatus(found.node)) ? within : itself;
  }
  const hasStories = within.some((found) => found.listName.endsWith("stories") && hasStatus(found.node));
  if (hasStatus(node)) return hasStories ? within : itself;
  const isTask = TASK_LISTS.includes(listName) && !mayHoldTasks;
  return within.some((found) => hasStatus(found.node) && (!isTask || TASK_LISTS.includes(found.listName)))
    ? within
    : itself;
}

function holdsText(node: Node): boolean {
  return entriesOf(node).some(({ type }) => type !== "object");
}

function hasStatus(node: Node): boolean {
  return propertiesOf(node).some(isStatusField);
}

function hasTitle(node: Node): boolean {
  return firstScalar(node, TITLE_NAMES) !== undefined;
}
