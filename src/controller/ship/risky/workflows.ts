import { type GitFolder, git } from "../../../git/git.js";
import { entriesOf } from "../../../git/objects.js";
import { changedIn, rangeKey } from "../../report/diffs.js";
import { type FilesThatRun, whatRuns } from "./paths.js";

const WORKFLOW = "a CI workflow";

/**
 * The CI workflows that any commit changes between the `known` ones and the tip, each with the first such commit. A
 * change is left out if it gives the file as one of the newest known commits has it, such as the merge of the user's own.
 */
export async function workflowChanges(
  repository: GitFolder,
  known: string[],
  tip: string,
  filesThatRun: FilesThatRun,
): Promise<{ path: string; commit: string }[]> {
  const isWorkflow = whatRuns({ [WORKFLOW]: filesThatRun[WORKFLOW] ?? [] });
  const listed = await git(repository, ["rev-list", "--reverse", "--parents", tip, "--not", ...known, "--"]);
  const commits = (listed.match(/.+/g) ?? [])
    .map((row) => row.split(" "))
    .map(([to = "", from = ""]) => ({ from, to }));
  const changed = await changedIn(
    repository,
    commits.filter(({ from }) => from),
  );
  const newest = (await git(repository, ["merge-base", "--independent", ...known])).split("\n");
  const blobAt = async (commit: string, path: string) => (await entriesOf(repository, commit, path)).get(path)?.id;

  const found = new Map<string, string>();
  for (const range of commits) {
    const files = changed.get(rangeKey(range))?.flatMap(({ path, renamedFrom }) => [path, renamedFrom ?? path]);
    // A commit without a parent adds all that it has.
    for (const path of files ?? (await entriesOf(repository, range.to)).keys()) {
      if (found.has(path) || !isWorkflow(path)) continue;
      const [blob, ...others] = await Promise.all([range.to, ...newest].map((commit) => blobAt(commit, path)));
      if (!others.includes(blob)) found.set(path, range.to);
    }
  }
  return [...found].map(([path, commit]) => ({ path, commit }));
}
