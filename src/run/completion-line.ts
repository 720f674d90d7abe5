export type Declaration = { is: "done" } | { is: "blocked"; why: string } | { is: "none" };

/** What the agent's last message says of its task. Only its last line counts, and only outside a code block. */
export function declarationIn(message: string): Declaration {
  const last = linesOutsideCode(message).at(-1) ?? "";
  if (last === "<promise>DONE</promise>") return { is: "done" };
  const blocked = /^<promise>BLOCKED(?::(.*))?<\/promise>$/.exec(last);
  return blocked ? { is: "blocked", why: blocked[1]?.trim() || "it gave no reason" } : { is: "none" };
}

/**
 * Whether the message has a completion line of the user's prompt. Such prompts seldom say where the line belongs,
 * so it may stand `anywhere`, provided that the message holds the agent's own words alone.
 */
export function hasCompletion(message: string, completion: string[], anywhere: boolean): boolean {
  const lines = linesOutsideCode(message);
  return (anywhere ? lines : lines.slice(-1)).some((line) => completion.includes(line));
}

/** The lines that are not blank, with those of a code block replaced by its fence. */
function linesOutsideCode(message: string): string[] {
  let fence: string | undefined;
  const lines = message.split("\n").map((raw) => {
    const line = raw.trim();
    const mark = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[0];
    const inside = fence;
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence) && mark === line) fence = undefined;
    return inside ?? line;
  });
  return lines.filter(Boolean);
}
