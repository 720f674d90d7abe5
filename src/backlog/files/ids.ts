import { countBy } from "../../base/collections.js";
import { sha256 } from "../../base/hash.js";

const MAX_SLUG = 48;

export function slugify(title: string): string {
  const slug = title
    .slice(0, 400)
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|['’]|\ufe0f/gu, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "");
  const letters = [...slug];
  if (letters.length <= MAX_SLUG) return slug || "task";
  return letters
    .slice(0, MAX_SLUG)
    .join("")
    .replace(/-[^-]*$/, "");
}

/** The candidate ids for a task that has none, simplest first. `section` tells tasks of the same title apart. */
export function titleIds(title: string, section: string): (() => string)[] {
  const hash = () => sha256(title).slice(0, 4);
  return [() => slugify(title), () => `${slugify(section)}/${slugify(title)}`, () => `${slugify(title)}-${hash()}`];
}

/**
 * Gives each task the first of its candidate ids that no other task wants, so that the order of tasks plays no part.
 * Only tasks that are alike in every way are numbered in order.
 */
export function uniqueIds(candidates: (() => string)[][]): string[] {
  const ids = candidates.map(() => "");
  const taken = new Set<string>();
  let unassigned = candidates.map((options, index) => ({ options, index, candidate: "" }));
  for (let round = 0; unassigned.some(({ options }) => round < options.length); round++) {
    for (const task of unassigned) task.candidate = task.options[round]?.() ?? task.candidate;
    const uses = countBy(unassigned.map(({ candidate }) => candidate));
    for (const { index, candidate } of unassigned) {
      if (uses.get(candidate) !== 1 || taken.has(candidate)) continue;
      ids[index] = candidate;
      taken.add(candidate);
    }
    unassigned = unassigned.filter(({ index }) => ids[index] === "");
  }
  const counters = new Map<string, number>();
  for (const { index, candidate } of unassigned) {
    let count = (counters.get(candidate) ?? 0) + 1;
    while (taken.has(`${candidate}-${count}`)) count++;
    counters.set(candidate, count);
    ids[index] = `${candidate}-${count}`;
    taken.add(`${candidate}-${count}`);
  }
  return ids;
}

export function splitNumber(id: string): { prefix: string; digits: string } | undefined {
  const digits = /(?<!\d)\d{1,12}$/.exec(id)?.[0];
  return digits === undefined ? undefined : { prefix: id.slice(0, -digits.length), digits };
}

/** Continues the numbering of the last numbered id: after US-009 comes US-010. */
export function numbering(ids: string[]): (() => string) | undefined {
  const numbered = ids.flatMap((id) => splitNumber(id) ?? []);
  const last = numbered.at(-1);
  if (!last) return undefined;
  let highest = numbered
    .filter(({ prefix }) => prefix === last.prefix)
    .reduce((most, { digits }) => Math.max(most, Number(digits)), 0);
  return () => last.prefix + String(++highest).padStart(last.digits.length, "0");
}

/** Makes titles whose slugs are new, because a second task with a title would change the id of the first. */
export function freshTitles(existing: string[]): (title: string) => string {
  const taken = new Set(existing.map(slugify));
  return (title) => {
    let fresh = title;
    for (let count = 2; taken.has(slugify(fresh)); count++) fresh = `(${count}) ${title}`;
    taken.add(slugify(fresh));
    return fresh;
  };
}
