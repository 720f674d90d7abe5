import { sum } from "../base/collections.js";
import { size } from "../base/format.js";
import type { Prunable, PrunePlan } from "../controller/api/results.js";
import type { Pruning } from "../controller/api/shipping-types.js";
import { type Line, line, table } from "./line.js";

/** Images share layers, so their sizes add up to more than is freed. */
function total(items: Prunable[]): string {
  const bytes = sum(items.map((item) => item.bytes ?? 0));
  return bytes === 0 ? "" : ` (${items.some(({ kind }) => kind === "image") ? "up to " : ""}${size(bytes)})`;
}

export function pruneLines({ candidates, spared, unusedImages: images }: PrunePlan): Line[] {
  const none = images.length > 0 ? "No sandbox or leftover to remove." : "Nothing to remove.";
  const heading = `Unused images, which all repositories share${total(images)}:`;
  const hint = "They stay. To remove them too: sandbox prune --all";
  return [
    line(candidates.length > 0 ? `To remove${total(candidates)}:` : none, "heading"),
    ...rowsOf(candidates),
    ...spared.map(({ name, why }) => line(`${name} stays: ${why}`, "quiet")),
    ...(images.length > 0 ? [line(heading, "heading"), ...rowsOf(images), line(hint)] : []),
  ];
}

function rowsOf(items: Prunable[]): Line[] {
  const rows = items.map(({ kind, name, bytes, why }) => [kind, name, bytes === null ? "-" : size(bytes), why]);
  return table(rows).map((row) => line(`  ${row}`));
}

export function prunedLines(results: Pruning["items"]): Line[] {
  const removed = results.filter((result) => result.removed);
  const kept = results.flatMap(({ kind, name, error }) => (error ? `The ${kind} ${name} stays: ${error}` : []));
  const tally = `Removed ${removed.length} of ${results.length}${total(removed)}.`;
  return [...kept.map((text) => line(text, "warning")), line(results.length === 0 ? "Nothing was removed." : tally)];
}
