import { posix } from "node:path";
import type { Backlog, ParsedBacklog } from "../backlog.js";
import { findEntries } from "../checklist/entries.js";
import { scanLines } from "../markdown/lines.js";
import { syntaxOf } from "../prd/syntax/index.js";
import { decodeText, editText } from "../text.js";
import { meaningOfFolder } from "../tickets/ticket.js";
import { mergeLines } from "./lines.js";
import { mergeTrees } from "./trees.js";

export type Sides = { base: Backlog; ours: Backlog; theirs: Backlog };

type File = { path: string; bytes: Buffer };

/** Merges three backlogs that agree on every status. `clashes` names the files where our side won a conflict. */
export function mergeFiles(sides: Sides, kind: ParsedBacklog["kind"]): { backlog: Backlog; clashes: string[] } {
  const [base, ours, theirs] = [byName(sides.base), byName(sides.ours), byName(sides.theirs)];
  const files = new Map<string, Buffer>();
  const clashes: string[] = [];
  for (const [name, own] of ours) {
    const [old, other] = [base.get(name), theirs.get(name)];
    if (old && other) {
      const texts = [textOf(old), textOf(own), textOf(other)] as const;
      const syntax = kind === "prd" ? syntaxOf(own.path, textOf(own)) : undefined;
      const { edits, isClean } = syntax
        ? mergeTrees(syntax, own.path, ...texts)
        : mergeLines(...texts, notePattern(kind, own));
      const path = own.path === old.path ? other.path : own.path;
      files.set(path, editText(own.bytes, path, edits));
      if (!isClean) clashes.push(path);
    } else if (!old || textOf(old) !== textOf(own)) files.set(own.path, own.bytes);
  }
  for (const [name, { path, bytes }] of theirs) if (!base.has(name) && !ours.has(name)) files.set(path, bytes);
  return { backlog: { path: sides.ours.path, files }, clashes };
}

/** Matches the lines that belong to the task above them. */
function notePattern(kind: ParsedBacklog["kind"], file: File): RegExp {
  if (kind === "bmad") return /^\s*#/;
  const [task] =
    kind === "plan" || kind === "checklist" ? findEntries(scanLines(textOf(file)).lines, file.path).main : [];
  return task?.form === "heading" ? /^(?!#+ )./ : /^\s/;
}

function textOf({ path, bytes }: File): string {
  return decodeText(bytes, path);
}

/** Keys the files by their path without the status folder, since a ticket is the same after a move between those. */
function byName({ path: root, files }: Backlog): Map<string, File> {
  return new Map(
    [...files].map(([path, bytes]) => {
      const folders = posix.relative(root, path).split("/").slice(0, -1);
      const status = folders.findLastIndex(meaningOfFolder);
      return [posix.join(...folders.filter((_, index) => index !== status), posix.basename(path)), { path, bytes }];
    }),
  );
}
