import { lstatSync } from "node:fs";
import { hasCode } from "../../../base/errors.js";
import { WORKSPACE } from "../../../wire/paths.js";

// All that root itself asks of the workspace. It opens no file there.

const OUT_OF_SIGHT = ["EACCES", "ENOTDIR", "ELOOP"];

/** Tells whether a file has been touched: nobody but root can set a file's ctime. */
export function stampOf(path: string): string | undefined {
  try {
    const { ino, ctimeNs, size } = lstatSync(`${WORKSPACE}/${path}`, { bigint: true });
    return `${ino} ${ctimeNs} ${size}`;
  } catch (error) {
    if (hasCode(error, "ENOENT", ...OUT_OF_SIGHT)) return undefined;
    throw error;
  }
}

/** False also where root cannot tell. */
export function isAbsent(path: string): boolean {
  try {
    return lstatSync(`${WORKSPACE}/${path}`, { throwIfNoEntry: false }) === undefined;
  } catch (error) {
    if (hasCode(error, ...OUT_OF_SIGHT)) return false;
    throw error;
  }
}
