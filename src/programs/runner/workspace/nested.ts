import { AGENT_HOME } from "../../../wire/paths.js";
import { isMounted } from "../mounted.js";
import { runTool } from "../process/tool.js";
import { moveTo, type Position, position } from "./branch.js";
import { git, gitList } from "./git.js";
import { changes, commitTree } from "./trees.js";

const GITLINK = "160000";

/**
 * Of a repository inside the repository, as `git clone` and many project generators leave one, git would commit only
 * a link, and the files would be lost. This makes them plain files, unless .gitmodules names the folder.
 */
export async function flattenNested(at: Position, good: string): Promise<{ at: Position; flattened: string[] }> {
  const linked = (await changes(good, at.tree)).filter(({ mode, oldMode }) => mode === GITLINK && oldMode !== GITLINK);
  const empty = at.omissions.flatMap((line) => /^error: '(.*)\/' does not have a commit/.exec(line)?.[1] ?? []);
  const found = [...linked.map(({ path }) => path), ...empty];
  // In a mounted tree the files are on the host already, and the repository may be the user's.
  if (found.length === 0 || isMounted()) return { at, flattened: [] };

  const declared = await gitList(["config", "-z", "--file=.gitmodules", "--get-regexp", "\\.path$"], {
    accept: [0, 1, 128],
  });
  const flattened = found.filter((path) => !declared.some((entry) => entry.endsWith(`\n${path}`)));
  if (flattened.length === 0) return { at, flattened };
  for (const [index, path] of flattened.entries()) {
    await runTool(["mv", "--", `${path}/.git`, `${AGENT_HOME}/nested-git-${Date.now()}-${index}`], { accept: [0, 1] });
  }
  // A link that the agent has committed would hide the files from every later snapshot.
  const linksInHead = (await changes(good, at.head)).some(({ path }) => flattened.includes(path));
  if (linksInHead) await moveTo(await commitWithout(at.head, flattened));
  return { at: await position(good, { unlinked: flattened }), flattened };
}

async function commitWithout(head: string, links: string[]): Promise<string> {
  await git(["read-tree", "--reset", head]);
  await git(["update-index", "--force-remove", "--", ...links]);
  return commitTree(await git(["write-tree"]), [head], "chore: remove the link to a nested repository");
}
