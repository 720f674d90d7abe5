import { randomBytes } from "node:crypto";
import { access, constants, lstat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { canHoldDraft } from "../../backlog/files/draft/check.js";
import { hasCode, ifPresent, messageOf, SandboxError, UsageError } from "../../base/errors.js";
import type { Repository } from "../../git/repository.js";

/** Refuses a file that could not be written afterwards, before anything is spent. */
export async function checkOutput(path: string): Promise<void> {
  await access(`${dirname(path)}/`, constants.W_OK).catch((cause: unknown) => {
    const why = hasCode(cause, "ENOENT", "ENOTDIR") ? `there is no folder ${dirname(path)}` : messageOf(cause);
    throw new UsageError(`cannot write ${path}: ${why}`, { cause });
  });
  if (await ifPresent(lstat(path))) {
    throw new UsageError(`${path} exists already, and plan overwrites nothing`, {
      remedy: "Name another file with --output, or move this one away.",
    });
  }
  if (!canHoldDraft(basename(path))) {
    throw new UsageError(`a file named ${basename(path)} would not be read as this list of tasks`, {
      remedy: "Use a name such as prd.json, tasks.yaml or PLAN.md.",
    });
  }
}

/**
 * Makes the file, and returns where it is. The text has been paid for, so if the name has been taken meanwhile it goes
 * under another, and if the folder is gone, into the git directory.
 */
export async function writeOutput({ gitDir }: Repository, wanted: string, text: string) {
  const spare = `plan-${randomBytes(3).toString("hex")}-${basename(wanted)}`;
  let obstacle: string | undefined;
  for (const path of [wanted, join(dirname(wanted), spare), join(gitDir, "sandbox", spare)]) {
    try {
      await writeFile(path, text, { flag: "wx" });
      return { path, obstacle };
    } catch (error) {
      obstacle ??= hasCode(error, "EEXIST") ? `${wanted} has appeared meanwhile` : messageOf(error);
    }
  }
  throw new SandboxError(`the backlog cannot be written: ${obstacle}`, { detail: text, remedy: "Copy it from above." });
}
