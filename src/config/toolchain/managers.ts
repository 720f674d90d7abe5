import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";
import minVersion from "semver/ranges/min-version.js";
import validRange from "semver/ranges/valid.js";
import type { Manager } from "../../image/versions.js";

/** The releases from which a range or a lockfile chooses, the preferred one first. An image needs an exact version. */
const RELEASES: Record<Manager, [string, ...string[]]> = {
  npm: ["11.21.3", "10.9.11", "9.9.4", "8.19.4", "7.24.2", "6.14.18", "12.2.3"],
  pnpm: ["10.34.10", "9.15.9", "8.15.9", "7.33.7", "11.29.1", "12.30.1", "6.35.1"],
  yarn: ["1.22.22", "4.19.0", "3.8.7", "2.4.2"],
  bun: ["1.5.0", "1.4.5", "1.3.14", "1.2.23", "1.1.45", "1.0.36"],
};

export const LOCKFILES: Record<Manager, string[]> = {
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
};

/** How a lockfile begins, and a release that installs from it without rewriting it. */
const LOCKFILE_FORMATS: [Manager, RegExp, string][] = [
  ["pnpm", /^lockfileVersion: *['"]?5\./m, "7.33.7"],
  ["pnpm", /^lockfileVersion: *['"]?6\./m, "8.15.9"],
  ["yarn", /^__metadata:\s+version: [1-4]\b/m, "2.4.2"],
  ["yarn", /^__metadata:\s+version: [56]\b/m, "3.8.7"],
  ["yarn", /^__metadata:\s+version: [78]\b/m, "4.12.0"],
  ["yarn", /^__metadata:/m, "4.19.0"],
];

/** The release for a project that pins none. */
export function releaseForLockfile(manager: Manager, lockfile: string): string {
  const format = LOCKFILE_FORMATS.find(([owner, sign]) => owner === manager && sign.test(lockfile));
  return format?.[2] ?? RELEASES[manager][0];
}

/** The exact release for a pin, or undefined where the pin is no version or range. */
export function releaseFor(manager: Manager, wanted: string, preferred: string): string | undefined {
  if (wanted === "latest") return preferred;
  const range = validRange(wanted);
  if (range === null) return undefined;
  const known = [preferred, ...RELEASES[manager]].find((release) => satisfies(release, range));
  return valid(wanted) ?? known ?? minVersion(range)?.version;
}

/** Whether the npm that comes with this major release of Node is in the range. */
export function isBundledNpm(range: string, nodeMajor: number): boolean {
  const npmMajor = nodeMajor >= 24 ? 11 : nodeMajor >= 18 ? 10 : nodeMajor >= 16 ? 8 : 6;
  return satisfies(`${npmMajor}.999.999`, range);
}
