import satisfies from "semver/functions/satisfies.js";
import minVersion from "semver/ranges/min-version.js";
import validRange from "semver/ranges/valid.js";

/** The Node of every image, on which the runner and the agent programs run. */
export const DEFAULT_NODE = "24";

/** The long-term releases by their names, in the order in which a range chooses among them. */
const LTS = new Map([
  ["krypton", "24"],
  ["jod", "22"],
  ["iron", "20"],
  ["hydrogen", "18"],
  ["gallium", "16"],
  ["fermium", "14"],
  ["erbium", "12"],
  ["dubnium", "10"],
]);

/**
 * The release for a version, range or alias, as the official images name it: `20`, `20.18`, `20.18.1`, `lts` or
 * `current`. It is as loose as the pin allows. Gives undefined for any other text.
 */
export function nodeRelease(wanted: string): string | undefined {
  const text = wanted.trim().toLowerCase();
  if (/^lts([/-](\*|latest))?$/.test(text)) return "lts";
  if (/^(node|latest|current|stable)$/.test(text)) return "current";
  const name = /^(?:lts[/-])?([a-z]{3,})$/.exec(text)?.[1];
  // A name that is newer than the list is a tag of the official images all the same.
  if (name) return LTS.get(name) ?? (text === name ? undefined : name);

  const range = validRange(text, { loose: true });
  const lowest = range === null ? null : minVersion(range);
  if (range === null || lowest === null || lowest.prerelease.length > 0) return undefined;
  const { major, minor, version } = lowest;
  const majors = [...LTS.values(), `${major}`];
  const newestOf = (release: string) => [...release.split("."), "999", "999"].slice(0, 3).join(".");
  return [...majors, `${major}.${minor}`].find((release) => satisfies(newestOf(release), range)) ?? version;
}
