import { SandboxError } from "../../../base/errors.js";
import { git, gitList, runGit } from "./git.js";

// Commits and trees, by their hashes. What git has said of a hash stays true, so it is asked only once.

export type Change = { path: string; oldMode: string; mode: string; blob: string };

const HASH = /^[0-9a-f]{40,64}$/;
const MOST_REMEMBERED = 16;
const LONGEST_REMEMBERED = 5_000;

const trees = new Map<string, string>();
const differences = new Map<string, Change[]>();

function remember<T>(known: Map<string, T>, key: string, value: T): void {
  known.delete(key);
  known.set(key, value);
  for (const oldest of [...known.keys()].slice(0, -MOST_REMEMBERED)) known.delete(oldest);
}

export function noteTree(commit: string, tree: string): void {
  if (HASH.test(commit) && HASH.test(tree)) remember(trees, commit, tree);
}

/** A commit's tree, where that is known. Else the hash itself, which git takes in its place. */
export function treeOf(hash: string): string {
  return trees.get(hash) ?? hash;
}

/** Lists the changes between two trees. Returns undefined if the list is too long to read. */
export async function listChanges(from: string, to: string): Promise<Change[] | undefined> {
  if (treeOf(from) === treeOf(to)) return [];
  const key = `${treeOf(from)} ${treeOf(to)}`;
  const known = differences.get(key);
  if (known) return known;

  const { stdout, cut } = await runGit(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
  if (cut) return undefined;
  const fields = stdout.toString().split("\0").filter(Boolean);
  const found = fields.flatMap((field, index) => {
    const [oldMode = "", mode = "", , blob = ""] = field.slice(1).split(" ");
    return index % 2 === 0 ? [{ path: fields[index + 1] ?? "", oldMode, mode, blob }] : [];
  });
  if (HASH.test(from) && HASH.test(to) && found.length <= LONGEST_REMEMBERED) remember(differences, key, found);
  return found;
}

export async function changes(from: string, to: string): Promise<Change[]> {
  const found = await listChanges(from, to);
  if (!found) throw new SandboxError('"git diff-tree" lists more files than can be handled');
  return found;
}

export async function changedFiles(from: string, to: string): Promise<string[]> {
  return (await changes(from, to)).map(({ path }) => path);
}

export async function commitTree(tree: string, parents: string[], message: string): Promise<string> {
  const input = message.replaceAll("\0", "");
  const made = await git(["commit-tree", ...[...new Set(parents)].flatMap((parent) => ["-p", parent]), tree], {
    input,
  });
  noteTree(made, tree);
  return made;
}

/** `status` is git's letter for the change. The two paths differ only for a renamed file. */
export type FileChange = { status: string; before: string; after: string };

/** The changes between two trees, where a file that merely moved is neither new nor deleted. */
export async function withRenames(from: string, to: string, filters: string[] = []): Promise<FileChange[]> {
  const fields = await gitList(["diff-tree", "-r", "-z", "--name-status", "--find-renames", ...filters, from, to]);
  const found: FileChange[] = [];
  for (let index = 0; index < fields.length; ) {
    const status = fields[index++] ?? "";
    const before = fields[index++] ?? "";
    found.push({ status, before, after: status.startsWith("R") ? (fields[index++] ?? "") : before });
  }
  return found;
}
