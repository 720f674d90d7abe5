import { list } from "../base/format.js";
import type { Rejection, Sync } from "../controller/api/shipping-types.js";
import { fetchedLines } from "./fetched.js";
import { type Line, line } from "./line.js";

export function syncedLines({ name, result, why, work }: Sync): Line[] {
  if (result === "unchanged") return [line(`Nothing to sync: ${why}`)];
  if (result === "assigned") return [line(`${name}: ${why}`, "warning"), line(`Follow it: sandbox logs ${name} -f`)];
  return [line(`${name}: ${why}`, "good"), ...fetchedLines(name, work ?? undefined)];
}

export function rejectedLines({ name, tasks, work }: Rejection): Line[] {
  return [
    line(`Took back and reopened ${list(tasks)}`, "good"),
    ...fetchedLines(name, work ?? undefined),
    line(`Your reason goes into the next prompt. If no run is going on: sandbox up ${name}`),
  ];
}
