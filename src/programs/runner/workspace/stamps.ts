import { lstatSync } from "node:fs";
import { hasCode } from "../../../base/errors.js";
import { WORKSPACE } from "../../../wire/paths.js";

// These are root's only direct accesses to the workspace. It never opens a file there.

const INACCESSIBLE = ["EACCES", "ENOTDIR", "ELOOP"];

/** A value that changes whenever the file is touched, since only root can set a file's ctime. */
export function stampOf(path: string): string | undefined {
  try {
    const { ino, ctimeNs, size } = lstatSync(`${WORKSPACE}/${path}`, { bigint: true });
    return `${ino} ${ctimeNs} ${size}`;
  } catch (error) {
    if (hasCode(error, "ENOENT", ...INACCESSIBLE)) return undefined;
    throw error;
  }
}

/** Whether a path is known not to exist. It returns false if root cannot tell. */
export function isAbsent(path: string): boolean {
  try {
    return lstatSync(`${WORKSPACE}/${path}`, { throwIfNoEntry: false }) === undefined;
  } catch (error) {
    if (hasCode(error, ...INACCESSIBLE)) return false;
    throw error;
  }
}
