import { gitList } from "../workspace/git.js";
import { mergeTrees } from "./merge.js";
import { branchGit, IN_BRANCH } from "./repository.js";

// Puts commits on another tip, in the coordinator's repository and without a working tree.

export type OwnCommit = { hash: string; parents: string[]; tree: string; author: string[]; message: string };

/** `hashes` gives the new commit that holds each old one's changes. */
export type Replayed = { head: string; hashes: [from: string, to: string][] };

/** The line of first parents that leads to `head`, oldest first, without what these other commits rest on. */
export async function ownCommits(head: string, without: string[]): Promise<OwnCommit[]> {
  const format = "--format=%H %T %P%n%an%n%ae%n%aI%n%B";
  const range = [head, "--not", ...without];
  const records = await gitList(
    ["log", "-z", "--reverse", "--first-parent", "--ignore-missing", format, ...range],
    IN_BRANCH,
  );
  return records.map((record) => {
    const [hashes = "", name = "", email = "", date = "", ...lines] = record.split("\n");
    const [hash = "", tree = "", ...parents] = hashes.trim().split(" ");
    return { hash, tree, parents, author: [name, email, date], message: lines.join("\n") };
  });
}

/** Replays the commits on `onto`. Where their changes as a whole conflict with it, returns that merge instead. */
export async function rebase(commits: OwnCommit[], base: string, onto: string) {
  const last = commits.at(-1);
  if (!last) return { head: onto, hashes: [], conflicts: [], tree: onto };
  const whole =
    base === onto ? { tree: last.tree, conflicts: [] } : await mergeTrees({ base, ours: onto, theirs: last.hash });
  return {
    ...whole,
    ...(whole.conflicts.length > 0 ? { head: onto, hashes: [] } : await replay(commits, onto, whole.tree)),
  };
}

/**
 * Makes a line of commits on `onto` that ends in the tree `target`. A commit that needs no change keeps its hash. One
 * that conflicts by itself gives its changes and its message to the last.
 */
export async function replay(commits: OwnCommit[], onto: string, target: string): Promise<Replayed> {
  const hashes: Replayed["hashes"] = [];
  const skipped: OwnCommit[] = [];
  let [head, tree] = [onto, await branchGit(["rev-parse", `${onto}^{tree}`])];
  for (const commit of commits) {
    const [parent = onto, ...others] = commit.parents;
    const merged = parent === head ? commit : await mergeTrees({ base: parent, ours: head, theirs: commit.hash });
    if ("conflicts" in merged && merged.conflicts.length > 0) {
      skipped.push(commit);
      continue;
    }
    if (parent === head && others.length === 0) head = commit.hash;
    // A commit whose changes are there already is dropped, but not one that was empty to begin with.
    else if (merged.tree === tree && commit.tree !== (await branchGit(["rev-parse", `${parent}^{tree}`]))) continue;
    else head = await makeCommit(merged.tree, [head], commit.message, commit.author);
    tree = merged.tree;
    hashes.push([commit.hash, head]);
  }
  if (tree === target) return { head, hashes };
  const message =
    skipped.map((commit) => commit.message).join("\n") || "chore: fit the replayed commits to their new base";
  const last = await makeCommit(target, [head], message, skipped[0]?.author);
  return { head: last, hashes: [...hashes, ...skipped.map(({ hash }): [string, string] => [hash, last])] };
}

export function makeCommit(tree: string, parents: string[], message: string, [name, email, date]: string[] = []) {
  const env = name ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date } : {};
  const args = ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree];
  return branchGit(args, { env, input: message.replaceAll("\0", "") });
}
