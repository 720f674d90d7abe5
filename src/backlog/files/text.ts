import { isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { backlogError } from "./backlog.js";

/** Replaces the characters from `start` up to `end`. Line breaks in `text` are written as "\n". */
export type Edit = { start: number; end: number; text: string };

type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";

/** What a byte that is not valid in the file's encoding is read as. */
const STRAY = "\ufffd";

const decode = (bytes: Buffer, encoding: Encoding) => iconv.decode(bytes, encoding, { stripBOM: false });

/** The detectors on npm take a UTF-8 file with one stray byte for Windows-1252, so the majority decides here. */
function encodingOf(bytes: Buffer): Encoding {
  const start = bytes.toString("hex", 0, 2);
  if (/^(fffe|..00)$/.test(start)) return "utf-16le";
  if (/^(feff|00..)$/.test(start)) return "utf-16be";
  if (isUtf8(bytes)) return "utf-8";
  const special = decode(bytes, "utf-8").replace(/\p{ASCII}+/gu, "");
  return special.replaceAll(STRAY, "").length * 2 >= special.length ? "utf-8" : "windows-1252";
}

function open(bytes: Buffer, name: string): { encoding: Encoding; bom: string; text: string } {
  const encoding = encodingOf(bytes);
  const whole = decode(bytes, encoding);
  // `echo … >> file` leaves UTF-8 at the end of a UTF-16 file, where it would read as Chinese and hide a task.
  const isMixed =
    encoding.startsWith("utf-16") &&
    (bytes.length % 2 === 1 || /\u5b20[\u5d20\u5d78]|\u205b[\u205d\u785d]/.test(whole));
  if (isMixed || whole.includes("\0")) {
    throw backlogError({ file: name }, "this is not text, or it mixes two encodings", "Save it as UTF-8.");
  }
  const bom = /^(?:\ufeff|ï»¿)*/.exec(whole)?.[0] ?? "";
  return { encoding, bom, text: whole.slice(bom.length) };
}

/** The text of a file saved as UTF-8, UTF-16 or Windows-1252, without its byte order mark. */
export function decodeText(bytes: Buffer, name: string): string {
  return open(bytes, name).text;
}

/**
 * Applies edits, given as offsets into the decoded text, in the file's own encoding and line ends. Every other byte is
 * copied, unless a Windows-1252 file cannot hold the new text and so becomes UTF-8.
 */
export function editText(bytes: Buffer, name: string, edits: Edit[]): Buffer {
  if (edits.length === 0) return bytes;
  const { encoding, bom, text } = open(bytes, name);
  const fits = (edit: Edit) => decode(iconv.encode(edit.text, encoding), encoding) === edit.text;
  if (encoding === "windows-1252" && !edits.every(fits)) return editText(Buffer.from(text), name, edits);

  const lineEnd = /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
  let offset = 0;
  /** Moves past the bytes that were read as this text, and returns them. One stray character is up to three bytes. */
  const consume = (read: string): Buffer => {
    const from = offset;
    for (const part of read.split(/(\ufffd)/)) {
      let length = iconv.encode(part, encoding).length;
      while (part === STRAY && length > 1 && decode(bytes.subarray(offset, offset + length), encoding) !== STRAY)
        length--;
      offset += length;
    }
    return bytes.subarray(from, offset);
  };
  const parts = [consume(bom)];
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    parts.push(consume(text.slice(position, edit.start)), iconv.encode(edit.text.replaceAll("\n", lineEnd), encoding));
    consume(text.slice(edit.start, edit.end));
    position = edit.end;
  }
  return Buffer.concat([...parts, bytes.subarray(offset)]);
}

export function insertion(at: number, text: string): Edit {
  return { start: at, end: at, text };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

/** Like `lineAt`, for many offsets in one text. It is quick as long as they ascend. */
export function lineFinder(text: string): (offset: number) => number {
  let known = { offset: 0, line: 1 };
  return (offset) => {
    const from = offset < known.offset ? { offset: 0, line: 1 } : known;
    known = { offset, line: from.line + lineAt(text.slice(from.offset, offset), offset) - 1 };
    return known.line;
  };
}

export function withoutColour(text: string): string {
  return text.replace(/\p{Cc}(?<!\s)\[[\d;]*m/gu, "");
}

/** Text as a title: on one line, with no control character. */
export function plainLine(text: string): string {
  return withoutColour(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

/** Text with "\n" for every line break and no other control character but the tab. */
export function printable(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trim();
}
