import type { Node } from "jsonc-parser";
import type { TaskStatus } from "../../task-status.js";
import type { SourceLine } from "../backlog.js";
import { parseStatusText, statusOf, unclearStatusWarning, unknownStatus } from "../status.js";
import { inCaseOf, type Meaning, type Vocabulary } from "../status-words.js";
import type { Value } from "./syntax/syntax.js";
import type { Tool } from "./tools.js";
import { type Property, propertiesOf } from "./tree.js";

const FLAG = /^(?:passes|passed|passing|pass|done|isdone|completed?|iscompleted?|implemented|finished|checked)$/;
const WORD = /^(?:status|state)$/;
const SKIP = /^(?:skip|skipped|cancell?ed)$/;

export function isStatusField({ name, value }: Property): boolean {
  // "completed" is as often a date, and "done" a definition of done.
  const isFlag = name === "passes" || value.type === "boolean" || /^(?:true|false|yes|no|0|1)$/i.test(value.value);
  return WORD.test(name) || (FLAG.test(name) && isFlag);
}

export function isWordField({ name }: Property): boolean {
  return WORD.test(name);
}

/** Whether this is a `skip` or `blocked` field that is set, to true or to a reason. */
function isSwitchedOn({ name, value }: Property): boolean {
  if (!SKIP.test(name) && name !== "blocked") return false;
  return value.type === "string" ? !/^(?:false|no|none|)$/i.test(value.value.trim()) : Boolean(value.value);
}

function meaningOfValue({ type, value }: Node, tool?: Tool): Meaning | undefined {
  if (tool?.meanings.has(value)) return tool.meanings.get(value);
  if (type === "null" || value === 0 || (type === "string" && /^\s*0?$/.test(value))) return "open";
  if (value === 1 || value === "1") return "done";
  return type === "string" || type === "boolean" ? parseStatusText(String(value)) : undefined;
}

/** Where `passes` and `status` disagree on whether a task is done, `passes` decides. */
export function meaningOfTask(task: Node, text: string, locate: (node: Node) => SourceLine, tool?: Tool): Meaning {
  const fields = propertiesOf(task)
    .filter(isStatusField)
    .map((field) => {
      const { value } = field;
      const meaning = meaningOfValue(value, tool);
      if (meaning) return { meaning, isFlag: !isWordField(field) };
      throw unknownStatus(locate(value), String(value.value ?? text.slice(value.offset, value.offset + value.length)));
    });
  const switches = propertiesOf(task).filter(isSwitchedOn);
  const says = (meaning: Meaning) => fields.some((field) => field.meaning === meaning);
  if (says("dropped") || switches.some(({ name }) => SKIP.test(name))) return "dropped";
  const deciding = fields.some(({ isFlag }) => isFlag) ? fields.filter(({ isFlag }) => isFlag) : fields;
  if (deciding.length > 0 && deciding.every(({ meaning }) => meaning === "done")) return "done";
  if (says("blocked") || switches.length > 0) return "blocked";
  return says("human") || says("unclear") ? "human" : "open";
}

export function unclearStatuses(task: Node, locate: (node: Node) => SourceLine): string[] {
  const fields = propertiesOf(task).filter(isStatusField);
  if (fields.some((field) => !isWordField(field) && meaningOfValue(field.value) === "done")) return [];
  return fields.flatMap(({ value }) =>
    meaningOfValue(value) === "unclear" ? unclearStatusWarning(locate(value), value.value) : [],
  );
}

/** Whether the object says that it is open or blocked. */
export function isUnfinished(object: Node): boolean {
  const meanings = propertiesOf(object).flatMap((field) => (isStatusField(field) && meaningOfValue(field.value)) || []);
  return meanings.length > 0 && meanings.every((meaning) => statusOf(meaning) !== "done");
}

/** The value that makes this field say the status, or undefined if it is to stay as it is. */
export function newValue(field: Property, status: TaskStatus, words: Vocabulary, tool?: Tool): Value | undefined {
  if (field.name === "blocked" && status === "blocked") return field.value.value === false ? true : undefined;
  if (isSwitchedOn(field)) return false;
  if (!isStatusField(field)) return undefined;
  const now = statusOf(meaningOfValue(field.value, tool) ?? "open");
  if (now === status || (isBooleanLike(field) && now === "open" && status === "blocked")) return undefined;
  return valueLike(field, status, words);
}

function isBooleanLike(field: Property): boolean {
  return !isWordField(field) || field.value.type === "boolean" || field.value.type === "number";
}

/** A status as a value of the same type as the one in this field. */
export function valueLike(field: Property, status: TaskStatus, words: Vocabulary): string | number | boolean {
  if (!isBooleanLike(field)) return words[status];
  const done = status === "done";
  const { type, value } = field.value;
  if (type === "number") return Number(done);
  if (/^(?:true|false)$/i.test(value) && type === "string") return inCaseOf(value, String(done));
  return /^(?:yes|no)$/i.test(value) ? inCaseOf(value, done ? "yes" : "no") : done;
}
