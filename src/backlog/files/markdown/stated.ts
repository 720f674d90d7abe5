import type { TaskStatus } from "../../task-status.js";
import { parseStatusText, statusOf } from "../status.js";
import type { Meaning } from "../status-words.js";
import type { Edit } from "../text.js";
import type { Field } from "./fields.js";

/** A status that is written in words or as a symbol. */
export type Stated = {
  /** The status alone, without the emphasis around it. */
  value: string;
  /** What follows the status and still belongs to it, such as a date. */
  remark: string;
  /** Undefined for a status that is not understood. */
  meaning: Meaning | undefined;
  /** The offsets of the value in the text. */
  start: number;
  end: number;
  line: number;
};

export const STATUS = /^(?:status|state)$/;
export const TRANSLATED_STATUS = /^(?:estado|estatus|statut|état|stato|zustand|状态|状態|ステータス|상태|статус)$/;

/** Reads a field's value or a table's cell, which starts at this offset in the text. */
export function parseStated(written: string, offset: number, line: number): Stated {
  const margin = /^\s*(?:[-*+]\s+)?[*_`]*/.exec(written)?.[0].length ?? 0;
  const whole = (written.slice(margin).split(/[|·]/, 1)[0] ?? "").trimEnd();
  const emphasised = /^\p{So}\ufe0f?\s*\*\*[^*]+\*\*/u.exec(whole)?.[0];
  const value = emphasised ?? ((whole.split(/[*`(,;.]|\s[—–-]\s|_{1,2}$/, 1)[0] ?? "").trimEnd() || whole);
  const meaning = whole === "" ? "open" : parseStatusText(whole);
  const start = offset + margin;
  return { value, remark: whole.slice(value.length), meaning, start, end: start + value.length, line };
}

/** The status on a field's own line, or else on the first line below it. */
export function statedInField({ value, start, line, below }: Field): Stated | undefined {
  if (value !== "") return parseStated(value, start, line.number);
  const next = below.find(({ text }) => text.trim() !== "");
  return next && parseStated(next.text, next.start, next.number);
}

/** The remark stays, unless it would contradict the new status, as "(needs tests)" does after "Done". */
export function statedEdit({ start, end, remark }: Stated, status: TaskStatus, word: string): Edit {
  const meaning = parseStatusText(word + remark);
  if (meaning && meaning !== "unclear" && statusOf(meaning) === status) return { start, end, text: word };
  return { start, end: end + remark.length, text: word + (/^[*_`]*/.exec(remark)?.[0] ?? "") };
}
