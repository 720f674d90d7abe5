import { fenceFor } from "../../../base/format.js";
import { printable } from "../text.js";

const STRUCTURE = /^\s*(?:[#>|[]|---|===|\*\*)|^\s*(?:[-*+]|\d+[.)])\s+[[*_#>-]|^[^:：\n]{0,40}[:：]|```|~~~|<!--/m;
/** A table's row, or a list item that may have a status in its title. */
const MAY_HAVE_STATUS = /\||^\s*(?:[-*+•]|\d+[.)])\s.*(?:[[(:—–→\p{So}]|\s--?\s)/mu;

/** Someone's text as Markdown that holds no task, heading or field: as it is where it can be, else in a fence. */
export function inertBlock(text: string): string {
  const plain = printable(text);
  if (!STRUCTURE.test(plain) && !MAY_HAVE_STATUS.test(plain)) return plain;
  const fence = fenceFor(plain);
  return `${fence}text\n${plain}\n${fence}`;
}

export function indented(text: string, indent: string): string {
  return text.replace(/^(?=.)/gm, indent);
}
