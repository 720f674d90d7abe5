// This scans lines instead of parsing Markdown, because a backlog is read before every iteration and the parsers take
// seconds over thousands of items. A test compares it with a real parser.

export type Line = {
  number: number;
  /** The offset of the line in the text. */
  start: number;
  raw: string;
  /** `raw` with comments blanked out and plain spaces, so offsets agree. Empty unless the kind is "text". */
  text: string;
  kind: "text" | "front" | "fence" | "code";
};

export type Scan = {
  lines: Line[];
  /** Where a fence or a comment starts that never ends. */
  unclosed: { what: string; line: number } | undefined;
};

const FENCE = /^([\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)?)(`{3,}(?=[^`]*$)|~{3,})/;
/**
 * What a web page or a word processor has in place of a space, and the invisible marks that start its lines. The last
 * case is a no-break space that was left beside a bullet or a box as a stray byte.
 */
const PASTED_SPACE = /[\u00a0\u2000-\u200a\u202f]|^[\u200b\u200e\u2060]|(?<=[-*+.[\]])\ufffd/g;

export function scanLines(text: string): Scan {
  const lines = splitLines(text);
  let fence: { mark: string; indent: number; line: number } | undefined;
  let comment: number | undefined;
  for (const line of lines.slice(markFrontMatter(lines))) {
    // A fence inside a list item ends with that item.
    if (fence && /^\s*[-*+] \[/.test(line.raw) && indentOf(line.raw) < fence.indent - 1) fence = undefined;
    if (fence) {
      const bare = line.raw.replace(/^[\s>]*/, "").trimEnd();
      const closes = bare.startsWith(fence.mark) && /^(?:`+|~+)$/.test(bare) && indentOf(line.raw) < fence.indent + 4;
      line.kind = closes ? "fence" : "code";
      if (closes) fence = undefined;
      continue;
    }
    const opening = comment === undefined ? FENCE.exec(line.raw) : null;
    if (opening) {
      fence = { mark: opening[2] ?? "", indent: widthOf(opening[1] ?? ""), line: line.number };
      line.kind = "fence";
      continue;
    }
    comment = blankComments(line, comment);
    line.text = line.text.replace(PASTED_SPACE, " ");
  }
  if (fence) return { lines, unclosed: { what: "code fence", line: fence.line } };
  return { lines, unclosed: comment === undefined ? undefined : { what: "comment", line: comment } };
}

function splitLines(text: string): Line[] {
  const lines: Line[] = [];
  for (const match of text.matchAll(/([^\r\n]*)(?:\r\n|\r|\n|$)/g)) {
    if (match[0] === "") break;
    lines.push({ number: lines.length + 1, start: match.index, raw: match[1] ?? "", text: "", kind: "text" });
  }
  return lines;
}

/** Returns how many lines the front matter takes. A rule at the top of a list is no front matter. */
function markFrontMatter(lines: Line[]): number {
  const first = lines.findIndex(({ raw }) => raw.trim() !== "");
  if (lines[first]?.raw.trimEnd() !== "---") return 0;
  const last = lines.findIndex(({ raw }, index) => index > first && /^(?:---|\.\.\.)\s*$/.test(raw));
  const inside = lines.slice(first + 1, Math.max(last, 0));
  const opening = inside.find(({ raw }) => !/^\s*(?:#|$)/.test(raw));
  if (!/^\s*["']?[\w -]+["']?:/.test(opening?.raw ?? "") || inside.some(({ raw }) => /^[-*+] \[[ x]\] /.test(raw))) {
    return 0;
  }
  for (const line of lines.slice(first, last + 1)) line.kind = "front";
  return last + 1;
}

/** Sets the line's text, and returns the line on which a comment began that is still open after it. */
function blankComments(line: Line, openSince: number | undefined): number | undefined {
  let since = openSince;
  let position = 0;
  const outsideCode = line.raw.includes("<!--") ? withoutCode(line.raw) : line.raw;
  while (position < line.raw.length) {
    const found = since === undefined ? outsideCode.indexOf("<!--", position) : line.raw.indexOf("-->", position);
    const end = found < 0 ? line.raw.length : found + (since === undefined ? 0 : 3);
    line.text += since === undefined ? line.raw.slice(position, end) : " ".repeat(end - position);
    if (found >= 0) since = since === undefined ? line.number : undefined;
    position = end;
  }
  // In the middle of a list item, "<!--" with no end is only text: it cannot take in the items that follow.
  if (since === line.number && /^\s*(?:[-*+]|\d+[.)])\s+\S/.test(line.text) && !line.raw.includes("-->")) {
    line.text = line.raw;
    return undefined;
  }
  return since;
}

/** Blanks out code spans, keeping offsets. */
export function withoutCode(text: string): string {
  return text.replace(/`[^`]*`/g, (span) => " ".repeat(span.length));
}

export function widthOf(text: string): number {
  let width = 0;
  for (const char of text) width += char === "\t" ? 4 - (width % 4) : 1;
  return width;
}

export function indentOf(text: string): number {
  return widthOf(/^\s*/.exec(text)?.[0] ?? "");
}

export function endOf(line: Line): number {
  return line.start + line.raw.length;
}

export function parseHeading(line: Line): { level: number; title: string } | undefined {
  const marks = /^ {0,3}(#{1,6})\s/.exec(line.text);
  return marks ? { level: marks[1]?.length ?? 1, title: line.text.slice(marks[0].length).trim() } : undefined;
}
