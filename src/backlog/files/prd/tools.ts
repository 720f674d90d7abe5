import type { Node } from "jsonc-parser";
import { sha256 } from "../../../base/hash.js";
import type { Task } from "../../task.js";
import { isBeadsFile } from "../paths.js";
import { type Meaning, normalizeWord, type Vocabulary } from "../status-words.js";
import type { Member } from "./syntax/syntax.js";
import { entriesOf, propertiesOf, textAt } from "./tree.js";

/** A program that reads its file back, and so takes only its own words and fields. */
export type Tool = {
  words: Vocabulary;
  /** The statuses that mean something else here than usual. */
  meanings: Map<string, Meaning>;
  isWork(record: Node): boolean;
  /** What a new task needs beside its id, title, description and status. */
  required(last: Node): Member[];
  /** The field that a task may have only while it is closed. */
  closedAt: string;
  /** Fills in `dependsOn`, where the tool has a way of its own to say that. */
  link?(tasks: Task[], records: Node[]): Task[];
};

const NO_WORK = /^(?:merge-request|gate|molecule|message|agent|role|rig)$/;
const CHILD_OF = /^parentchild$/;
const BLOCKS = /^(?:blocks|conditionalblocks|waitsfor)$/;

const beads: Tool = {
  words: { open: "open", done: "closed", blocked: "blocked" },
  meanings: new Map([["pinned", "human"]]),
  isWork: (record) =>
    (textAt(record, "type") ?? "issue") === "issue" &&
    textAt(record, "status") !== "tombstone" &&
    !NO_WORK.test(textAt(record, "issuetype") ?? ""),
  required: () => [
    ["priority", 2],
    ["issue_type", "task"],
  ],
  closedAt: "closed_at",
  link: linkBeads,
};

// ralph-orchestrator passes over a line with any other status, or with no priority or time of creation.
const ralphOrchestrator: Tool = {
  words: { open: "open", done: "closed", blocked: "failed" },
  meanings: new Map([["failed", "blocked"]]),
  isWork: () => true,
  required: (last) => [
    ["priority", 3],
    ["blocked_by", []],
    ["created", textAt(last, "created") ?? ""],
  ],
  closedAt: "closed",
};

/** Recognises a file of JSON Lines by its path or by its fields. */
export function toolOf(file: string, records: Node[]): Tool | undefined {
  const has = (...keys: string[]) =>
    records.some((record) => keys.every((wanted) => propertiesOf(record).some(({ key }) => key === wanted)));
  if (isBeadsFile(file) || has("id", "issue_type")) return beads;
  return has("id", "status", "blocked_by", "created") ? ralphOrchestrator : undefined;
}

/** Beads' issues may also be saved as one list, in which only their links tell them from other tasks. */
export function toolOfList(records: Node[]): Tool | undefined {
  const isBeads = (record: Node) => textAt(record, "issuetype") && linksOf(record).some(({ to }) => to !== "");
  return records.some(isBeads) ? beads : undefined;
}

/** Both tools end an id with a hash, so that two people who add a task do not take the same one. */
export function hashedId(model: string, title: string): string {
  return `${model.replace(/-[^-]*$/, "")}-${sha256(title).slice(0, 6)}`;
}

/** A parent waits for its children, and they wait for what blocks it. An issue that is not in the file blocks nothing. */
function linkBeads(tasks: Task[], records: Node[]): Task[] {
  const ids = new Set(tasks.map(({ id }) => id));
  const links = new Map(tasks.map(({ id }, index) => [id, linksOf(records[index]).filter(({ to }) => ids.has(to))]));
  const targets = (id: string, type: RegExp) =>
    (links.get(id) ?? []).flatMap((link) => (type.test(link.type) ? link.to : []));
  const lineages = new Map(
    tasks.map(({ id }) => {
      const lineage = new Set([id]);
      for (const member of lineage) for (const parent of targets(member, CHILD_OF)) lineage.add(parent);
      return [id, lineage];
    }),
  );
  const waits = new Map(tasks.map(({ id }) => [id, new Set<string>()]));
  for (const [id, lineage] of lineages) {
    for (const parent of targets(id, CHILD_OF)) waits.get(parent)?.add(id);
    for (const member of lineage) {
      // A parent that is "blocked" by its own children only says that it waits for them.
      const blockers = targets(member, BLOCKS).filter(
        (other) => !lineage.has(other) && !lineages.get(other)?.has(member),
      );
      for (const blocker of blockers) waits.get(id)?.add(blocker);
    }
  }
  return tasks.map((task) => ({ ...task, dependsOn: [...(waits.get(task.id) ?? [])] }));
}

function linksOf(record: Node | undefined): { to: string; type: string }[] {
  return (record ? propertiesOf(record) : [])
    .flatMap(({ name, value }) => (name === "dependencies" ? entriesOf(value) : []))
    .map((link) => ({ to: textAt(link, "dependsonid") ?? "", type: normalizeWord(textAt(link, "type") ?? "blocks") }));
}
