import { isUtf8 } from "node:buffer";
import { refusal } from "./backlog.js";

/** Replaces the characters from `start` up to `end`. Line breaks in `text` are written as "\n". */
export type Edit = { start: number; end: number; text: string };

type Encoding = { decode(bytes: Buffer): string; encode(text: string): Buffer };

// The characters of bytes 0x80 to 0x9f. Node's TextDecoder gets them wrong in some releases, and cannot encode.
const WINDOWS_EXTRAS = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

const UTF8: Encoding = { decode: (bytes) => bytes.toString("utf8"), encode: (text) => Buffer.from(text) };
const UTF16LE: Encoding = {
  decode: (bytes) => bytes.toString("utf16le"),
  encode: (text) => Buffer.from(text, "utf16le"),
};
const UTF16BE: Encoding = {
  decode: (bytes) => UTF16LE.decode(Buffer.from(bytes).swap16()),
  encode: (text) => UTF16LE.encode(text).swap16(),
};
const WINDOWS_1252: Encoding = {
  decode: (bytes) =>
    bytes.toString("latin1").replace(/[\x80-\x9f]/g, (char) => WINDOWS_EXTRAS.charAt(char.charCodeAt(0) - 0x80)),
  encode: (text) => Buffer.from(text.replace(/[\u{100}-\u{10ffff}]/gu, windowsByte), "latin1"),
};

function windowsByte(char: string): string {
  const index = WINDOWS_EXTRAS.indexOf(char);
  return index < 0 ? "?" : String.fromCharCode(0x80 + index);
}

function encodingOf(bytes: Buffer): Encoding {
  const [first, second] = bytes;
  if (bytes.length >= 2 && bytes.length % 2 === 0) {
    if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return UTF16LE;
    if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return UTF16BE;
  }
  return isUtf8(bytes) ? UTF8 : WINDOWS_1252;
}

function open(bytes: Buffer, name: string): { encoding: Encoding; bom: string; text: string } {
  const encoding = encodingOf(bytes);
  const whole = encoding.decode(bytes);
  // `echo … >> file` leaves UTF-8 at the end of a UTF-16 file, where it would read as Chinese and hide a task.
  const mixed =
    (encoding === UTF16LE || encoding === UTF16BE) && /\u5b20[\u5d20\u5d78]|\u205b[\u205d\u785d]/.test(whole);
  if (mixed || whole.includes("\0")) {
    throw refusal({ file: name }, "this is not text, or it mixes two encodings", "Save it as UTF-8.");
  }
  const bom = /^(?:\ufeff|ï»¿)*/.exec(whole)?.[0] ?? "";
  return { encoding, bom, text: whole.slice(bom.length) };
}

/** The text of a file saved as UTF-8, UTF-16 or Windows-1252, without its byte order mark. */
export function decodeText(bytes: Buffer, name: string): string {
  return open(bytes, name).text;
}

/** Applies edits, given as offsets into the decoded text, in the file's own encoding and line ends. */
export function editText(bytes: Buffer, name: string, edits: Edit[]): Buffer {
  if (edits.length === 0) return bytes;
  const { encoding, bom, text } = open(bytes, name);
  const lineEnd = /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
  const parts = [bom];
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    parts.push(text.slice(position, edit.start), edit.text.replaceAll("\n", lineEnd));
    position = edit.end;
  }
  parts.push(text.slice(position));
  return encoding.encode(parts.join(""));
}

export function insertion(at: number, text: string): Edit {
  return { start: at, end: at, text };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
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
