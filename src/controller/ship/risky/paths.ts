import { assetTable, listsByName } from "../../../base/tables.js";

const filesThatRun = assetTable(
  "files-that-run",
  listsByName.transform((lists) => Object.entries(lists).map(([what, names]) => ({ what, pattern: patternOf(names) }))),
);

function patternOf(names: string[]): RegExp {
  const sources = names.map((name) => name.replaceAll(".", "\\.").replaceAll("*", "[^/]*").replace(/\/?$/, endOf));
  return new RegExp(`(?:^|/)(?:${sources.join("|")})`, "i");
}

/** A link in the place of a folder counts as that folder. */
function endOf(slash: string): string {
  return slash ? "(?:/|$)" : "$";
}

/** The name as a file system that ignores case would take it. */
export function folded(path: string): string {
  return path
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toLowerCase();
}

/** What this file is, if it would run. `hooks` is the folder of the tree that the user's git takes hooks from. */
export function whatRuns(path: string, hooks: string | undefined): string | undefined {
  const name = folded(path);
  if (hooks && `${name}/`.startsWith(`${folded(hooks)}/`)) return "a git hook";
  return filesThatRun().find(({ pattern }) => pattern.test(name))?.what;
}
