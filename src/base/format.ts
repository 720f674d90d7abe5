// The same wording for numbers, times and long texts, in the journal and on the terminal.

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function list(items: string[], most = 8): string {
  const rest = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function duration(ms: number): string {
  if (ms < 9_950) return `${(ms / 1000).toFixed(1).replace(/\.0$/, "")} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function size(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${units[power]}`;
}

/** At most about `length` characters, cut in the middle, since both ends of an output tend to matter. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.floor(length / 4);
  return `${text.slice(0, head)}\n[… ${text.length - length} characters cut …]\n${text.slice(head - length)}`;
}

export function oneLine(text: string, length: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length <= length ? line : `${line.slice(0, length - 1)}…`;
}

/** In the user's time zone, to the minute or the second. */
export function clockTime(ms: number, seconds = false): string {
  return new Date(ms).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: seconds ? "medium" : "short" });
}

/** For a command that the user may paste into a shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function shortHash(hash: string): string {
  return hash.slice(0, 7);
}

/** The backticks that Markdown needs around this text: more than any run of them in it, and no fewer than `least`. */
export function fenceFor(text: string, least = 3): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
