import { diffArrays } from "diff";
import type { Edit } from "../text.js";
import { isSameRow, mergeRow } from "./rows.js";

/** The edits to our text. `isClean` is false if both sides changed the same place, in which case ours is kept. */
export type TextMerge = { edits: Edit[]; isClean: boolean };

/** Replaces the base's lines from `start` up to `end`. */
type Hunk = { start: number; end: number; lines: string[] };

const MAX_CHANGED_LINES = 10_000;
/** A diff may place the same addition this far apart on the two sides. */
const MAX_LINE_DRIFT = 2;

/**
 * Unlike git's, this merge takes changes to neighbouring lines, and additions at one place, from both sides. A line that
 * matches `note` belongs to the task above it.
 */
export function mergeLines(base: string, ours: string, theirs: string, note: RegExp): TextMerge {
  const lines = linesOf(base);
  const [mine, other] = [ours, theirs].map((text) =>
    hunksBetween(lines, linesOf(text))?.flatMap((hunk) => splitOffNotes(hunk, note)),
  );
  if (!mine || !other) return { edits: [], isClean: false };
  const rows = mergedRows(lines, mine, other);
  const own = mine.map((hunk) => rows.get(hunk) ?? hunk);
  const incoming = other.flatMap((hunk) => (rows.has(hunk) ? [] : unknownPart(hunk, own)));
  const taken = incoming.filter((hunk) => !own.some((mine) => overlap(mine, hunk)));
  return {
    edits: editsTo(ours, applyHunks(lines, [...own, ...taken], note)),
    isClean: taken.length === incoming.length,
  };
}

/** For each hunk of either side that changes a table's row which the other changed too, the two changes in one. */
function mergedRows(base: string[], own: Hunk[], other: Hunk[]): Map<Hunk, Hunk> {
  const isOneLine = ({ start, end, lines }: Hunk) => end === start + 1 && lines.length === 1;
  const byLine = new Map(own.filter(isOneLine).map((hunk) => [hunk.start, hunk]));
  const merged = new Map<Hunk, Hunk>();
  for (const hunk of other.filter(isOneLine)) {
    const mine = byLine.get(hunk.start);
    const row = mine && mergeRow(base[hunk.start] ?? "", mine.lines[0] ?? "", hunk.lines[0] ?? "");
    if (mine && row) for (const side of [mine, hunk]) merged.set(side, { ...mine, lines: [row] });
  }
  return merged;
}

function linesOf(text: string): string[] {
  return text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/);
}

function hunksBetween(base: string[], changed: string[]): Hunk[] | undefined {
  const parts = diffArrays(base, changed, { maxEditLength: MAX_CHANGED_LINES });
  if (!parts) return undefined;
  const hunks: Hunk[] = [];
  let position = 0;
  for (const { added, removed, value } of parts) {
    const start = position;
    if (!added) position += value.length;
    if (!added && !removed) continue;
    const last = hunks.at(-1)?.end === start ? hunks.pop() : undefined;
    hunks.push({
      start: last?.start ?? start,
      end: position,
      lines: [...(last?.lines ?? []), ...(added ? value : [])],
    });
  }
  return hunks.flatMap((hunk) => splitByLine(hunk, base));
}

/** A run of changed lines is many changes, so that a clash over one of them holds back no other. */
function splitByLine({ start, end, lines }: Hunk, base: string[]): Hunk[] {
  const isAligned =
    lines.length === end - start || base.slice(start, end).every((old, index) => isSameRow(old, lines[index] ?? ""));
  if (end - start > 1 && lines.length > 0 && !isAligned) return [{ start, end, lines }];
  const changed = Array.from({ length: end - start }, (_, index) => ({
    start: start + index,
    end: start + index + 1,
    lines: lines.slice(index, index + 1),
  }));
  return lines.length > end - start ? [...changed, { start: end, end, lines: lines.slice(end - start) }] : changed;
}

/** The notes at the start of an addition belong to the task above. */
function splitOffNotes(hunk: Hunk, note: RegExp): Hunk[] {
  const { start, end, lines } = hunk;
  const rest = lines.findIndex((line) => line.trim() !== "" && !note.test(line));
  const notes = lines.slice(0, Math.max(rest, 0)).findLastIndex((line) => line.trim() !== "") + 1;
  if (start < end || notes === 0) return [hunk];
  return [lines.slice(0, notes), lines.slice(notes)].map((part) => ({ start, end, lines: part }));
}

/** What is left of their change without what we have too, as after an earlier merge. */
function unknownPart(hunk: Hunk, own: Hunk[]): Hunk[] {
  const near = own.filter(({ start, end }) => start <= hunk.end + MAX_LINE_DRIFT && end >= hunk.start - MAX_LINE_DRIFT);
  if (hunk.start < hunk.end) {
    return near.some((mine) => overlap(mine, hunk) && mine.lines.join("\n") === hunk.lines.join("\n")) ? [] : [hunk];
  }
  const known = new Set(near.flatMap(({ lines }) => lines));
  const first = hunk.lines.findIndex((line) => line.trim() !== "" && !known.has(line));
  if (first < 0) return [];
  const lastKnown = hunk.lines.slice(0, first).findLastIndex((line) => line.trim() !== "");
  return [{ ...hunk, lines: hunk.lines.slice(lastKnown + 1) }];
}

function overlap(a: Hunk, b: Hunk): boolean {
  return a.start < b.end && b.start < a.end;
}

function applyHunks(base: string[], hunks: Hunk[], note: RegExp): string[] {
  // A note belongs to the line above, so it goes before a new task at the same place.
  const depth = ({ lines }: Hunk) => Number(note.test(lines.find((line) => line.trim() !== "") ?? ""));
  const parts: string[][] = [];
  let position = 0;
  for (const hunk of hunks.toSorted((a, b) => a.start - b.start || a.end - b.end || depth(b) - depth(a))) {
    parts.push(base.slice(position, hunk.start), hunk.lines);
    position = hunk.end;
  }
  return [...parts, base.slice(position)].flat();
}

function editsTo(ours: string, lines: string[]): Edit[] {
  const text = lines.join("\n");
  if (text === linesOf(ours).join("\n")) return [];
  return [{ start: 0, end: ours.replace(/(\r\n|\r|\n)$/, "").length, text }];
}
