import { posix } from "node:path";
import type { Node } from "jsonc-parser";
import type { Backlog, ParsedBacklog } from "../backlog.js";
import { findEntries } from "../checklist/entries.js";
import type { Entry } from "../checklist/entry.js";
import { LABEL_WORD } from "../checklist/tags.js";
import { referenceKey } from "../dependencies.js";
import { DEPENDS, fieldsIn } from "../markdown/fields.js";
import { endOf, type Line, parseHeading, scanLines } from "../markdown/lines.js";
import { findTasks, ID_NAMES } from "../prd/find.js";
import { DEPENDS as JSON_DEPENDS } from "../prd/links.js";
import { syntaxOf } from "../prd/syntax/index.js";
import { firstScalar, propertiesOf } from "../prd/tree.js";
import { decodeText, type Edit, editText } from "../text.js";
import { parseFrontMatter } from "../tickets/front-matter.js";

type Span = { start: number; end: number };

/** An id such as US-007 means its task wherever it stands. */
const DISTINCT = /(?<![a-z\d])[a-z]+[-_]?\d+(?![a-z\d]|\.\d)/gi;
/** A plain id, such as 7, means its task only where an id is expected, and not inside a sentence there. */
const PLAIN =
  /(?<![\w.]|\w-|[a-z] (?<!\b(?:and|by|on|depends|deps|task|step|story|ticket|issue|phase|stage) ))(?:[a-z][a-z\d]*-)*\d+(?:\.\d+)*(?!\w|\.\d)/gi;
const AFTER_BOX = /^[^[]*\[[^\]]*\][\s*_~[(]*((?:task|step|story) \d+|\S*[.-]\d+)/di;
const WORDED_ID = new RegExp(`^\\W*(?:priority \\d+\\W+)?(?:(?:${LABEL_WORD}) )?([\\w.-]*\\d)`, "di");
const TAG = /\b(?:blocked[ -]by|depends[ -]on|depends|deps)\b:? ?((?:#?[\w.-]*\d\b(?:, ?| and | ?& ?)?)+)/dgi;
const HEADING = /^#+\s*((?:(?:task|ticket|issue) )?#?[\w.-]*\d)(?:[:.)]| [—–-])/di;

/** Gives tasks other ids, also where others depend on them. */
export function renumbered(backlog: Backlog, kind: ParsedBacklog["kind"], ids: Map<string, string>): Backlog {
  const byKey = new Map([...ids].map(([from, to]) => [referenceKey(from), to]));
  const editsIn = (text: string, spans: Span[]): Edit[] => {
    const plain = spans.flatMap(({ start, end }) =>
      [...text.slice(start, end).matchAll(PLAIN)].map(({ 0: word, index }) => {
        return { start: start + index, word, to: byKey.get(referenceKey(word)) };
      }),
    );
    const distinct = [...text.matchAll(DISTINCT)].map(({ 0: word, index }) => {
      return { start: index, word, to: ids.get(word) };
    });
    const edits = [...plain, ...distinct].flatMap(({ start, word, to }) =>
      to === undefined ? [] : { start, end: start + word.length, text: to },
    );
    return [...new Map(edits.map((edit) => [edit.start, edit])).values()];
  };
  const files = [...backlog.files].map(([path, bytes]): [string, Buffer] => {
    const text = decodeText(bytes, path);
    const root = kind === "prd" ? syntaxOf(path, text)?.parse(text, path) : undefined;
    const spans = root ? spansInTree(root) : spansInMarkdown(text, path, kind);
    const content = editText(bytes, path, editsIn(text, spans));
    if (kind !== "tickets") return [path, content];
    const inner = path.slice(backlog.path.length);
    const start = inner.length - posix.basename(inner).length;
    const number = /^\d+(?:\.\d+)*(?!\d|-\d\d-\d\d)/.exec(inner.slice(start))?.[0] ?? "";
    const edits = editsIn(inner, [{ start, end: start + number.length }]);
    return [backlog.path + editText(Buffer.from(inner), path, edits), content];
  });
  return { path: backlog.path, files: new Map(files) };
}

function spansInTree(root: Node): Span[] {
  return findTasks(root)
    .flatMap(({ node, key }) => [
      firstScalar(node, ID_NAMES)?.value,
      key === undefined ? undefined : node.parent?.children?.[0],
      ...propertiesOf(node).flatMap(({ name, value }) => (JSON_DEPENDS.test(name) ? value : [])),
    ])
    .flatMap((node) => (node ? { start: node.offset, end: node.offset + node.length } : []));
}

function spansInMarkdown(text: string, file: string, kind: ParsedBacklog["kind"]): Span[] {
  const { lines } = scanLines(text);
  const fields = fieldsIn(lines)
    .filter(({ name }) => DEPENDS.test(name))
    .flatMap(({ start, line, below }) => [{ start, end: endOf(line) }, ...below.map(afterBullet)]);
  if (kind !== "tickets") {
    const found = (line: Line) => [AFTER_BOX.exec(line.text), ...line.text.matchAll(TAG)];
    const worded = findEntries(lines, file).tasks.flatMap(spansInWorded);
    return [...fields, ...worded, ...lines.flatMap((line) => found(line).flatMap((match) => captured(line, match)))];
  }
  const front = parseFrontMatter(lines, file).filter(({ name }) => name === "id" || DEPENDS.test(name));
  const title = lines.find(parseHeading);
  return [...fields, ...front, ...(title ? captured(title, HEADING.exec(title.text)) : [])];
}

/** The id of a task that has no box, and the dependencies in its row. */
function spansInWorded({ line, lead, stated, row, fields = [] }: Entry): Span[] {
  if (!stated) return [];
  if (!row) return captured({ ...line, start: line.start + lead.length }, WORDED_ID.exec(line.text.slice(lead.length)));
  const id = row.cells[row.columns.id];
  return [...fields.filter(({ name }) => DEPENDS.test(name)), ...(id ? [{ start: id.start, value: id.text }] : [])].map(
    ({ start, value }) => ({ start, end: start + value.length }),
  );
}

function afterBullet(line: Line): Span {
  return { start: line.start + (/^\s*\d+[.)]\s/.exec(line.text)?.[0].length ?? 0), end: endOf(line) };
}

function captured(line: Line, match: RegExpExecArray | null): Span[] {
  const [start, end] = match?.indices?.[1] ?? [];
  return start === undefined || end === undefined ? [] : [{ start: line.start + start, end: line.start + end }];
}
