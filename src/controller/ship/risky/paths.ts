/** By what they are, the names of the files that run. assets/tables/files-that-run.yaml has them. */
export type FilesThatRun = Record<string, string[]>;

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

/**
 * Returns a function that says what a file is, if it would run. `hooks` is the folder of the tree that the user's git
 * takes hooks from.
 */
export function whatRuns(filesThatRun: FilesThatRun, hooks?: string): (path: string) => string | undefined {
  const kinds = Object.entries(filesThatRun).map(([what, names]) => ({ what, pattern: patternOf(names) }));
  return (path) => {
    const name = folded(path);
    if (hooks && `${name}/`.startsWith(`${folded(hooks)}/`)) return "a git hook";
    return kinds.find(({ pattern }) => pattern.test(name))?.what;
  };
}
