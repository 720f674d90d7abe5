import * as z from "zod";
import { sum } from "../base/collections.js";

// The kinds of value in a config file, each forgiving of how people write it.

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const TIME_PART = /(\d+(?:\.\d+)?) *(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) */g;
const LONGEST_MS = 14 * 86_400_000;
const LEAST_MEMORY = 64 * 1024 ** 2;

/** A value that `read` understands from its text. Anything else is refused with what was expected. */
function written<T>(expected: string, read: (text: string) => T | undefined) {
  const scalar = z.unknown().meta({ type: ["string", "number", "boolean"], description: expected });
  return scalar.transform((input, context) => {
    const isScalar = typeof input === "string" || typeof input === "number" || typeof input === "boolean";
    const value = isScalar ? read(String(input)) : undefined;
    if (value !== undefined) return value;
    context.addIssue({ code: "custom", message: `expected ${expected}, and got ${describeValue(input)}` });
    return z.NEVER;
  });
}

export function describeValue(value: unknown): string {
  if (value === undefined || value === null) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "keys with values";
  return typeof value === "string" ? JSON.stringify(value.slice(0, 80)) : String(value);
}

function within(least: number, most: number, value: number): number | undefined {
  return value >= least && value <= most ? value : undefined;
}

function decimal(text: string): number {
  return /^\d*\.?\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
}

/** YAML reads `true` and `4` as other types, but where text is wanted they are text. */
export const text = written("some text", (given) => (given.trim() && !given.includes("\0") ? given : undefined));

/** One word that cannot be taken for an option of the program that gets it. */
export const word = written("a name without spaces", (given) => /^\w[^\s\p{Cc}]*$/u.exec(given.trim())?.[0]);

export const yesOrNo = written("true or false", (given) => {
  if (/^(true|yes|on)$/i.test(given)) return true;
  return /^(false|no|off)$/i.test(given) ? false : undefined;
});

export function whole(least: number, most: number) {
  return written(`a whole number from ${least} to ${most}`, (given) =>
    Number.isInteger(decimal(given)) ? within(least, most, decimal(given)) : undefined,
  );
}

export const cpus = written("a number of cores from 0.1 to 1024", (given) => within(0.1, 1024, decimal(given)));

export const dollars = written("US dollars, above 0 and up to 100000", (given) =>
  within(Number.MIN_VALUE, 100_000, decimal(given.replace(/^\$/, ""))),
);

export const tokens = written("a number of tokens, such as 800000, 800k or 20m", (given) => {
  const [, amount = "", unit = ""] =
    /^([\d.]+) *([kmb]?)$/.exec(
      given
        .trim()
        .toLowerCase()
        .replace(/[,_](?=\d{3})/g, ""),
    ) ?? [];
  return within(1, 1e12, Math.round(decimal(amount) * 1000 ** (unit ? "kmb".indexOf(unit) + 1 : 0)));
});

export const share = written('a share below the whole, such as "20%" or 0.2', (given) =>
  within(0, 0.99, given.endsWith("%") ? decimal(given.slice(0, -1)) / 100 : decimal(given)),
);

/** In milliseconds. A bare number could mean seconds or minutes, so only 0 goes without a unit. */
export function time({ zero }: { zero: boolean } = { zero: false }) {
  return written(`a time with its unit, such as 90s, 20m or 1h30m, ${zero ? "" : "above 0 and "}up to 14d`, (given) => {
    const spelled = given.trim().toLowerCase().replace(/^0$/, "0s");
    if (!spelled || spelled.replace(TIME_PART, "")) return undefined;
    const parts = [...spelled.matchAll(TIME_PART)].map(
      ([, amount, unit = ""]) => Number(amount) * (UNITS[unit] ?? UNITS[unit.charAt(0)] ?? Number.NaN),
    );
    return within(zero ? 0 : 1, LONGEST_MS, Math.round(sum(parts)));
  });
}

/** In bytes. As in Docker, every unit is a power of 1024. */
export const memory = written("a size from 64m to 64t, such as 512m or 14g", (given) => {
  const [, amount = "", unit = ""] = /^([\d.]+) *(?:([kmgt])i?)?b?$/.exec(given.trim().toLowerCase()) ?? [];
  const bytes = decimal(amount) * 1024 ** (unit ? "kmgt".indexOf(unit) + 1 : 0);
  return within(LEAST_MEMORY, 64 * 1024 ** 4, Math.round(bytes));
});

/** One item may stand for a list of one. */
export function listOf<Item extends z.ZodType>(item: Item) {
  return z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(item));
}
