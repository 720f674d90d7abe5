import intersects from "semver/ranges/intersects.js";
import validRange from "semver/ranges/valid.js";

// The version constraints of Composer and of Python, in terms of npm's ranges.

export type Syntax = "composer" | "python";

/** Whether some patch of a release, such as 8.4, meets the constraint. Undefined where that cannot be read. */
export function admits(constraint: string, release: string, syntax: Syntax): boolean | undefined {
  const alternatives = constraint.split(/\|+/).map((alternative) => {
    const terms = alternative.replace(/([<>=!~^]) +/g, "$1").split(/[\s,]+/);
    const ranges = terms.filter(Boolean).map((term) => rangeOf(term, syntax));
    return ranges.every((range) => validRange(range) !== null)
      ? ranges.every((range) => intersects(range, `${release}.x`))
      : undefined;
  });
  return alternatives.includes(undefined) ? undefined : alternatives.includes(true);
}

function rangeOf(term: string, syntax: Syntax): string {
  const [, operator = "", version, wildcard] = /^([<>=!~^]*)v?(\d+(?:\.\d+){0,2})(\.[*x])?/.exec(term) ?? [];
  if (version === undefined) return term;
  const parts = version.split(".").length;
  if (operator === "!=") return wildcard ? `<${version} || >${version}` : "*";
  // In both, the last number that is given may rise. Poetry's ~ is npm's.
  if (operator === (syntax === "composer" ? "~" : "~=")) return `${parts < 3 ? "^" : "~"}${version}`;
  // For npm, >8.4 would leave out 8.4.1.
  if (operator === ">" || operator === "<=") return `${operator}${[version, "0", "0"].slice(0, 4 - parts).join(".")}`;
  return `${operator.replace(/^=+$/, "")}${version}`;
}
