import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";
import minVersion from "semver/ranges/min-version.js";
import validRange from "semver/ranges/valid.js";
import * as z from "zod";
import { assetTable } from "../../base/tables.js";
import { MANAGERS, type Manager } from "../../image/versions.js";

const managerSchema = z.object({
  known: z.tuple([z.string()], z.string()),
  byLockfile: z.record(z.string(), z.string()),
});
const releases = assetTable("manager-releases", z.record(z.enum(MANAGERS), managerSchema));

export const LOCKFILES: Record<Manager, string[]> = {
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
};

/** The release for a project that pins none. */
export function releaseForLockfile(manager: Manager, lockfile: string): string {
  const { known, byLockfile } = releases()[manager];
  return Object.entries(byLockfile).find(([sign]) => new RegExp(sign, "m").test(lockfile))?.[1] ?? known[0];
}

/** The exact release for a pin, or undefined where the pin is no version or range. */
export function releaseFor(manager: Manager, wanted: string, preferred: string): string | undefined {
  if (wanted === "latest") return preferred;
  const range = validRange(wanted);
  if (range === null) return undefined;
  const known = [preferred, ...releases()[manager].known].find((release) => satisfies(release, range));
  return valid(wanted) ?? known ?? minVersion(range)?.version;
}

/** Whether the npm that comes with this major release of Node is in the range. */
export function isBundledNpm(range: string, nodeMajor: number): boolean {
  const npmMajor = nodeMajor >= 24 ? 11 : nodeMajor >= 18 ? 10 : nodeMajor >= 16 ? 8 : 6;
  return satisfies(`${npmMajor}.999.999`, range);
}
