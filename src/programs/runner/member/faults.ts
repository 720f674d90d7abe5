import { list } from "../../../base/format.js";
import type { Fault } from "../../../run/outcome.js";
import type { Position } from "../workspace/branch.js";
import { fsckErrors } from "../workspace/fsck.js";
import type { Refusal } from "../workspace/hooks.js";
import { newConflictMarkers } from "../workspace/unfinished-merge.js";

// What fails an attempt before any check runs. Each detail tells the next agent how to go on.

/** Why the iteration has to be undone as a whole: a later commit could not mend it. */
export async function reasonToUndo(good: string, at: Position, unfinished?: string): Promise<Fault | undefined> {
  if (unfinished) {
    return { reason: `it left a ${unfinished} unfinished`, detail: `Finish or abort a ${unfinished} before you end.` };
  }
  const errors = await fsckErrors([at.head, at.tree], [good]);
  return errors === undefined ? undefined : { reason: "it made an object that git refuses to fetch", detail: errors };
}

export function undoneFault({ reason, detail }: Fault, rescue: string): Fault {
  return {
    reason,
    detail: `${detail}\nThe iteration was undone. In the sandbox, its files are at refs/sandbox/${rescue}.`,
  };
}

export async function markersFault(good: string, at: Position): Promise<Fault | undefined> {
  const files = await newConflictMarkers(good, at.tree);
  if (files.length === 0) return undefined;
  return {
    reason: "it left conflict markers",
    detail: `Resolve the conflicts in ${list(files, 20)}.\nIf a file is meant to hold such lines, give it conflict-marker-size=32 in .gitattributes.`,
  };
}

export function hookFault({ hook, why, output }: Refusal): Fault {
  const remedy =
    hook === "pre-commit" ? "Fix what the hook reports." : "Commit them with a message that the hook accepts.";
  return {
    reason: `the project's ${hook} hook refused the commit`,
    detail: `${`${hook}: ${why}\n${output}`.trimEnd()}\nThe changes are still in the working tree. ${remedy}`,
  };
}
