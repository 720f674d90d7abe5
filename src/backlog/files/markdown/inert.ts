import { printable } from "../text.js";

const STRUCTURE = /^\s*(?:[#>|[]|---|===|\*\*)|^\s*(?:[-*+]|\d+[.)])\s+[[*_#>-]|^[^:：\n]{0,40}[:：]|```|~~~|<!--/m;

/** Someone's text as Markdown that holds no task, heading or field: as it is where it can be, else in a fence. */
export function inertBlock(text: string): string {
  const plain = printable(text);
  if (!STRUCTURE.test(plain)) return plain;
  const longest = (plain.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${plain}\n${fence}`;
}

export function indented(text: string, indent: string): string {
  return text.replace(/^(?=.)/gm, indent);
}
