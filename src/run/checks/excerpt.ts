import { stripVTControlCharacters } from "node:util";
import { count } from "../../base/format.js";

// Finds the failing tests in a check's output, which tends to end in a stack trace, a coverage table or a list of passes.

/** Turborepo and pnpm put the package's name before each line. */
const PREFIX = String.raw`^(?:\S+(?: \S+)?: )?[ \t]*`;

const FAILURES = [
  // TAP, as tap, tape and node:test write it.
  String.raw`not ok\b(?!.*# (?:TODO|SKIP))`,
  // node:test, Jest, Vitest, AVA and Pest mark a failure with a cross or a bullet.
  String.raw`[✖✕×✗✘⨯●] (?!Console$|failing tests:)\S`,
  // Jest, Vitest, Pest, pytest and go test.
  String.raw`(?:--- )?FAIL(?:ED)?:?[ \t]+\S`,
  // Mocha and PHPUnit number their failures.
  String.raw`\d+\) \S`,
  // pytest's heading, its failed assertion, and a file that it cannot collect.
  String.raw`_{3,} \S.* _{3,}$|E {3}\S|ERROR \S+\.py`,
  // The compilers of TypeScript and Go, and a Go test that panics.
  String.raw`(?:\S.*[:-] )?error TS\d+|\S+\.go:\d+:\d+: |panic: `,
];

const FAILURE = new RegExp(`${PREFIX}(?:${FAILURES.join("|")})`);
const PASS = new RegExp(String.raw`${PREFIX}(?:ok\b|[✓✔√] |(?:--- )?PASS\b|=== RUN|# Subtest)`);
/** Blank lines, stack frames, and the bookkeeping in a TAP diagnostic. */
const NOISE = new RegExp(
  String.raw`${PREFIX}(?:$|at .*(?::\d+|\))(?: \{)?$|.*\(node:[\w/]+:\d+:\d+\)$|#\d+ \S|(?:---|\.\.\.)$|(?:duration_ms|type|failureType|stack): )`,
);

/** Test runners mark a failure near the start of a line, and a long line must not make the patterns slow. */
const EXAMINED_LENGTH = 300;
const CONTEXT_LINES = 10;
const LAST_LINES = 3;

function matches(pattern: RegExp, row: string): boolean {
  return pattern.test(stripVTControlCharacters(row.slice(0, EXAMINED_LENGTH)).trimEnd());
}

/** Returns a function that classifies each line of an output as a failure's name, as its context, or as neither. */
export function failureReader(): (row: string) => "name" | "context" | undefined {
  let left = 0;
  return (row) => {
    if (matches(FAILURE, row)) {
      left = CONTEXT_LINES;
      return "name";
    }
    if (left > 0 && matches(PASS, row)) left = 0;
    if (left === 0 || matches(NOISE, row)) return undefined;
    left -= 1;
    return "context";
  };
}

/**
 * The indexes of at most `most` lines, in order: the failing tests' names, what is said of the first ones, and the
 * closing lines. Where no failure is recognised, they are the last lines other than a stack trace.
 */
function relevantLines(rows: string[], most: number): number[] {
  const all = rows.map((_, index) => index);
  if (rows.length <= most) return all;
  const kinds = rows.map(failureReader());
  const names = all.filter((index) => kinds[index] === "name");
  const fromEnd = all.filter((index) => !matches(NOISE, rows[index] ?? "")).reverse();
  const ranked = [
    ...names.slice(0, Math.ceil(most / 3)),
    ...fromEnd.slice(0, Math.min(LAST_LINES, Math.floor(most / 5))),
    ...all.filter((index) => kinds[index] !== undefined),
    ...fromEnd,
  ];
  const chosen = ranked.length > 0 ? [...new Set(ranked)].slice(0, most) : all.slice(-most);
  return chosen.sort((a, b) => a - b);
}

/** At most `most` lines of a failure's output, after one that says how many are left out, and `where` they are. */
export function excerpt(output: string, most: number, where?: string): string {
  const rows = output.trim().split("\n");
  const chosen = relevantLines(rows, most);
  const omitted = rows.length - chosen.length;
  const which = chosen[0] === omitted ? "before these" : "besides these";
  const note = `… ${count(omitted, "line")} ${which}${where ? ` are in: ${where}` : ""}`;
  return [...(omitted > 0 ? [note] : []), ...chosen.map((index) => rows[index])].join("\n");
}
