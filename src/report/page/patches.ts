import { sum } from "../../base/collections.js";
import type { Range } from "../assemble.js";
import type { Change, FileChange, Report } from "../report.js";
import { POSSIBLE_SECRET } from "../risks.js";
import { bytesOf, type Content, fold, type Html, h } from "./html.js";

const MOST_PER_FILE = 80_000;
const LEAST_PER_FILE = 1_000;
const BYTES_PER_LINE = 60;
const TAGS: Record<string, string> = { "+": "ins", "-": "del", "@": "i" };
/** What would hide or reorder code is shown by its number. The mark that gives an emoji its colours is spared. */
const INVISIBLE =
  /[^\P{Cc}\t]|[\u2028\u2029]|(?!(?<=\p{Extended_Pictographic})\ufe0f)\p{Default_Ignorable_Code_Point}/gu;

type Patch = { lines: Html[]; left: number; cut: number };

/** The patches that a page shows, within a budget. Small files are whole, and large ones share what is left. */
export class Patches {
  /** In the order of their claim on the budget. */
  readonly ranges: Change[];
  private readonly patches = new Map<string, Patch>();
  /** A page gets passed around, so it shows no patch of a file that may hold a secret. */
  private readonly withheld: Set<string>;

  constructor(
    { work, flagged, blocked, done }: Report,
    private left: number,
  ) {
    const paths = new Set(flagged.map(({ path }) => path));
    const changes = [...blocked.flatMap(({ rescue }) => rescue ?? []), ...done.flatMap(({ changes }) => changes)];
    const wanted = [
      ...filesIn(work).filter(({ file }) => paths.has(file.path) || paths.has(file.renamedFrom ?? file.path)),
      ...changes.flatMap(filesIn),
    ];
    const sizes = wanted.map(({ file }) => estimate(file));
    const share = shareOf(sizes, left);
    const secret = new Set(flagged.filter(({ what }) => what.startsWith(POSSIBLE_SECRET)).map(({ path }) => path));
    const isSecret = ({ path, renamedFrom = path }: FileChange) => secret.has(path) || secret.has(renamedFrom);
    this.withheld = new Set(wanted.filter(({ file }) => isSecret(file)).map(({ key }) => key));
    for (const { key } of wanted) this.patches.set(key, { lines: [], left: share, cut: 0 });
    const all = [...(paths.size > 0 ? [work] : []), ...changes].filter(({ files }) => files.length > 0);
    this.ranges = [...new Map(all.map((change) => [keyOf(change, 0), change])).values()];
  }

  add(range: Range, file: number, text: string): void {
    const patch = this.patches.get(keyOf(range, file));
    if (!patch) return;
    if (patch.left <= 0 || this.left <= 0) {
      patch.cut += 1;
      return;
    }
    const visible = text.replace(/\r$/, "").replace(INVISIBLE, codePoint);
    const line = h(TAGS[text.charAt(0)] ?? "span", visible || " ");
    const bytes = bytesOf(line);
    patch.lines.push(line);
    patch.left -= bytes;
    this.left -= bytes;
  }

  of(change: Change, file: number): Content {
    if (this.withheld.has(keyOf(change, file))) return h("p", "The patch is not shown, because it may hold a secret.");
    const { lines = [], cut = 0 } = this.patches.get(keyOf(change, file)) ?? {};
    return lines.length + cut > 0 && h("pre.patch", lines, cut > 0 && h("i", `… ${cut} more lines: see git diff`));
  }

  /** A row for one file of a change, which opens on its patch. */
  row(change: Change, file: FileChange, index: number): Html {
    const name = file.renamedFrom ? `${file.renamedFrom} → ${file.path}` : file.path;
    return fold(h("code", name), lineCounts(file), this.of(change, index));
  }
}

export function lineCounts({ added, removed }: Pick<FileChange, "added" | "removed">): Content {
  if (added === null) return "binary";
  return [h("span.tinted.good", `+${added}`), " ", h("span.tinted.bad", `−${removed}`)];
}

function keyOf({ from, to }: Range, file: number): string {
  return `${from} ${to} ${file}`;
}

function filesIn(change: Change) {
  return change.files.map((file, index) => ({ file, key: keyOf(change, index) }));
}

function estimate({ added, removed }: FileChange): number {
  return ((added ?? 0) + (removed ?? 0) + 10) * BYTES_PER_LINE;
}

/** The most that a file may take, if all are to fit. */
function shareOf(sizes: number[], budget: number): number {
  let share = MOST_PER_FILE;
  while (share > LEAST_PER_FILE && sum(sizes.map((size) => Math.min(size, share))) > budget) share *= 0.8;
  return share;
}

function codePoint(character: string): string {
  return `‹U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}›`;
}
