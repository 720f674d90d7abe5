export type Declaration =
  { is: "done" } | { is: "blocked"; why: string } | { is: "question"; question: string } | { is: "none" };

const QUESTION_START = /^<promise>QUESTION(?::|(?=<\/promise>$))/;
const END = "</promise>";

/** What the agent's last message says of its task. Only its last line counts, and only outside a code block. */
export function declarationIn(message: string): Declaration {
  const question = questionIn(message);
  if (question !== undefined) return { is: "question", question };
  const last = linesOutsideCode(message).findLast(Boolean) ?? "";
  if (last === "<promise>DONE</promise>") return { is: "done" };
  const blocked = /^<promise>BLOCKED(?::(.*))?<\/promise>$/.exec(last);
  return blocked ? { is: "blocked", why: blocked[1]?.trim() || "it gave no reason" } : { is: "none" };
}

/** A question may run over several lines, to list the choices. An empty one stands for the words before it. */
function questionIn(message: string): string | undefined {
  const [raw, lines] = [message.split(/\r?\n/), linesOutsideCode(message)];
  const start = lines.findLastIndex((line) => QUESTION_START.test(line));
  if (start < 0) return undefined;
  const rest = lines.slice(start).filter(Boolean);
  const endsOnce = rest.findIndex((line) => line.includes(END)) === rest.length - 1 && rest.at(-1)?.endsWith(END);
  if (!endsOnce) return undefined;
  const question = raw.slice(start).join("\n").trim().replace(QUESTION_START, "").slice(0, -END.length).trim();
  return question || raw.slice(0, start).join("\n").trim() || "It did not say what it needs to know.";
}

/**
 * Whether the message has a completion line of the user's prompt. Such prompts seldom say where the line belongs,
 * so it may stand `anywhere`, provided that the message holds the agent's own words alone.
 */
export function hasCompletion(message: string, completion: string[], anywhere: boolean): boolean {
  const lines = linesOutsideCode(message).filter(Boolean);
  return (anywhere ? lines : lines.slice(-1)).some((line) => completion.includes(line));
}

/** The trimmed lines, with those of a code block replaced by its fence. */
function linesOutsideCode(message: string): string[] {
  let fence: string | undefined;
  return message.split("\n").map((raw) => {
    const line = raw.trim();
    const mark = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[0];
    const inside = fence;
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence) && mark === line) fence = undefined;
    return inside ?? line;
  });
}
