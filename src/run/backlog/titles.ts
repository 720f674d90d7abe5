// People start their next backlog with the same ids, so a task is known by its id and its title together.

/** A remark about a task's state or handling. Other text in brackets, as in "Export (PDF)", says what the task is. */
const REMARK =
  /\s\((?:done|completed?|blocked|depends|deps|see|verify|urgent|priority|p\d|critical|high|medium|low|hitl|human)\b[^()]*\)/gi;
const ANY_BRACKETS = /\s\([^()]*\)/g;

export function withoutRemarks(title: string): string {
  return title.replace(REMARK, "");
}

/** What stays of a title when it is only formatted differently. */
export function titleWords(title: string): string | undefined {
  return title
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join(" ");
}

/** The forms in which release 0.1.0 may have stored this title: it left the id, or a ticket's number, at the start. */
export function storedTitles(id: string, title: string): string[] {
  const digits = /^\d+-\d+(?=-)|\d+$/.exec(id)?.[0] ?? id;
  const names = [...new Set([id, digits, digits.replace(/^0+(?=\d)/, "")])];
  const labels = ["", "task ", "step ", "story ", "ticket ", "issue ", "bug "];
  return [title, ...names.flatMap((name) => labels.map((label) => `${label}${name} ${title}`))];
}

/** Whether a task's title now is the one that was stored, apart from formatting and a remark in brackets. */
export function isSameTitle(id: string, stored: string, now: string): boolean {
  const words = (title: string) => titleWords(withoutRemarks(title));
  const bare = (title: string) => titleWords(title.replace(ANY_BRACKETS, ""));
  return storedTitles(id, now).some(
    (title) => words(title) === words(stored) || bare(title) === words(stored) || words(title) === bare(stored),
  );
}
