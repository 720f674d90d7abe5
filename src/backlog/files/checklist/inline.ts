import { withoutCode } from "../markdown/lines.js";
import { parseStated, type Stated } from "../markdown/stated.js";
import { meaningOfSymbol } from "../status-words.js";

/** Where a task has its status. `before` and `after` are the characters around it, which a new task copies. */
export type Placed = Stated & {
  place: "field" | "cell" | "start" | "end" | "start symbol" | "end symbol";
  before: string;
  after: string;
};

// A title may end in any word, such as "Review" or "(new)", so only those that are always a status count here.
const WORD =
  "(?:done|completed?|finished|closed|resolved|to[ -]?do|open|pending|planned|not[ _-]started|in[ _-]progress|wip|blocked|on[ _-]hold|deferred|skipped|cancell?ed|dropped)";
const SYMBOL = "\\p{So}\\ufe0f?";
const VALUE = `(?:${SYMBOL} ?)?${WORD}`;
const DATED = "(?: \\([^()]*\\)| \\d[\\d/-]+)?";
const REMARK_OR_END = "(?=$|(?<=\\])(?: \\([^()]*\\)$| [—–-] ))";
const form = (before: string, value: string, after: string, flags = "iu") =>
  new RegExp(`(?<before>${before})(?<value>${value})(?<after>${after})`, `g${flags}`);
const FORMS: [Placed["place"], RegExp][] = [
  [
    "end",
    form(
      "\\s[*_]{0,2}[[(](?:status: ?)?",
      `${VALUE}(?:(?:[:,]| [—–-]| by| on| in| \\d)[^[\\]()]*)?`,
      `[\\])][*_]{0,2}${REMARK_OR_END}`,
    ),
  ],
  ["end", form("(?:\\s[—–→-]{1,2}|:)\\s+(?:status: )?[*_]{0,2}", `${VALUE}(?:\\*\\*(?= ))?${DATED}`, "[*_]{0,2}$")],
  ["end symbol", form("(?:\\s[—–-])?\\s", `${SYMBOL}(?: ?(?:${WORD}|\\*\\*${WORD}\\*\\*))?${DATED}`, "$")],
  [
    "start",
    form("^\\*{0,2}", "DONE|TODO|OPEN|PENDING|WIP|IN PROGRESS|BLOCKED", "\\*{0,2}(?::| [—–-])\\*{0,2}\\s", "u"),
  ],
  ["start symbol", form("^", SYMBOL, "\\s")],
];
const MAX_TITLE_CHARS = 2000;

/** Splits "Add a cart [done]" or "✅ Add a cart", which starts at this offset in the file, into its title and status. */
export function inlineStatus(
  text: string,
  offset: number,
  line: number,
): { title: string; stated: Placed } | undefined {
  if (text.length > MAX_TITLE_CHARS) return undefined;
  const outsideCode = withoutCode(text);
  for (const [place, pattern] of FORMS) {
    const match = [...text.matchAll(pattern)].findLast(({ 0: found, index }) =>
      outsideCode.startsWith(found.slice(0, 3), index),
    );
    if (!match) continue;
    const { before = "", value = "", after = "" } = match.groups ?? {};
    if (!/\p{L}/u.test(value) && !meaningOfSymbol(value)) continue;
    const stated = parseStated(value, offset + match.index + before.length, line);
    const title = (place.startsWith("start") ? text.slice(match[0].length) : text.slice(0, match.index)).trim();
    const closing = /^[*_`]*/.exec(stated.remark)?.[0] ?? "";
    return { title, stated: { ...stated, place, before, after: closing + after } };
  }
  return undefined;
}
