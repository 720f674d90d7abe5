const cellsOf = (line: string) => line.split(/(?<!\\)\|/);

/** Whether two lines are rows of a table that start with the same cell, apart from a note in it. */
export function isSameRow(a: string, b: string): boolean {
  const [first, second] = [a, b].map((line) => /^\s*\|?([^|]*?)\s*(?:<br>|\|)/.exec(line)?.[1]);
  return first !== undefined && first === second && cellsOf(a).length === cellsOf(b).length;
}

/** Merges a row that both sides changed, cell by cell. What they added to a cell follows ours. Undefined for a clash. */
export function mergeRow(base: string, ours: string, theirs: string): string | undefined {
  if (!isSameRow(base, ours) || !isSameRow(base, theirs)) return undefined;
  const [before, others] = [cellsOf(base), cellsOf(theirs)];
  const cells = cellsOf(ours).map((own, index) => {
    const [old, other] = [before[index] ?? "", others[index] ?? ""];
    if (other.trim() === old.trim() || other.trim() === own.trim()) return own;
    if (own.trim() === old.trim()) return other;
    const kept = old.trim() === "" ? "" : `${old.trim()}<br>`;
    if (!other.trim().startsWith(kept)) return undefined;
    const added = other.trim().slice(kept.length);
    return own.includes(added) ? own : `${own.trimEnd()}<br>${added}${own.slice(own.trimEnd().length)}`;
  });
  return cells.includes(undefined) ? undefined : cells.join("|");
}
