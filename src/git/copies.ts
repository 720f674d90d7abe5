import { SandboxError } from "../base/errors.js";
import { shortHash } from "../base/format.js";
import { commitOf, type GitFolder, gitRecords, tryGit } from "./git.js";

// A signature is part of a commit, so signing makes a copy with another hash. A copy is recognised by what it holds,
// which needs no record and works in any clone: the same tree, author's date and message, on the same parents or on
// their copies.

/** By a commit's hash, the hash of its copy. */
export type Copies = Map<string, string>;

type Person = { name: string; email: string; date: string };
type Commit = { hash: string; tree: string; parents: string[]; author: Person; committer: Person; message: string };

/** The copies that `head` has of the commits that lead to `tip`. */
export async function findCopies(folder: GitFolder, tip: string, head: string): Promise<Copies> {
  const copies: Copies = new Map();
  const [own, theirs] = await Promise.all([readCommits(folder, tip, [head]), readCommits(folder, head, [tip])]);
  const keyOf = ({ tree, parents, author, message }: Commit) =>
    [tree, ...parents.map((parent) => copies.get(parent) ?? parent), author.date, message].join(" ");
  const byKey = new Map(theirs.map((commit) => [keyOf(commit), commit.hash]));
  for (const commit of own) {
    const copy = byKey.get(keyOf(commit));
    if (copy) copies.set(commit.hash, copy);
  }
  return copies;
}

/**
 * Where HEAD has copies of the first commits that lead to `tip`, copies the later ones on top of them, so that git sees
 * the history that the two share. Returns what each commit has become. No ref changes.
 */
export async function continueCopies(folder: GitFolder, tip: string): Promise<(commit: string) => string> {
  const [head, present] = await Promise.all([commitOf(folder, "HEAD"), commitOf(folder, tip)]);
  if (!head || !present) return (commit) => commit;
  const copies = await findCopies(folder, tip, head);
  for (const commit of copies.size > 0 ? await readCommits(folder, tip, [head]) : []) {
    if (copies.has(commit.hash) || !commit.parents.some((parent) => copies.has(parent))) continue;
    copies.set(commit.hash, await copyCommit(folder, commit, copies, { sign: false }));
  }
  return (commit) => copies.get(commit) ?? commit;
}

/**
 * Signs the commits that lead to `tip` and that none of `without` has, and returns the new tip. No ref changes. Commits
 * that were only merged in are other people's, and keep their hashes unless they rest on a signed one.
 */
export async function signCommits(folder: GitFolder, tip: string, without: string[]): Promise<string> {
  const copies: Copies = new Map();
  const commits = await readCommits(folder, tip, without);
  const firstParents = new Set<string | undefined>([tip]);
  for (const { hash, parents } of commits.toReversed()) if (firstParents.has(hash)) firstParents.add(parents[0]);
  for (const commit of commits) {
    if (!firstParents.has(commit.hash) && !commit.parents.some((parent) => copies.has(parent))) continue;
    copies.set(commit.hash, await copyCommit(folder, commit, copies, { sign: true }));
  }
  return copies.get(tip) ?? tip;
}

async function copyCommit(folder: GitFolder, commit: Commit, copies: Copies, { sign }: { sign: boolean }) {
  const { hash, tree, parents, author, committer, message } = commit;
  const env = {
    ...process.env,
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: `@${author.date}`,
    GIT_COMMITTER_DATE: `@${committer.date}`,
    // The signer is the committer: git chooses the default key by that name, and hosts verify the key against it.
    ...(!sign && { GIT_COMMITTER_NAME: committer.name, GIT_COMMITTER_EMAIL: committer.email }),
  };
  const links = parents.flatMap((parent) => ["-p", copies.get(parent) ?? parent]);
  const args = [
    "-c",
    "i18n.commitEncoding=UTF-8",
    "commit-tree",
    sign ? "--gpg-sign" : "--no-gpg-sign",
    ...links,
    tree,
  ];
  const { code, stdout, stderr } = await tryGit(folder, args, { env, input: message });
  if (code === 0) return stdout;
  throw new SandboxError(`git cannot ${sign ? "sign" : "copy"} the commit ${shortHash(hash)}`, { detail: stderr });
}

/** Each commit comes after its parents. */
async function readCommits(folder: GitFolder, tip: string, without: string[]): Promise<Commit[]> {
  const format = ["--format=%H %T %P%n%an%n%ae%n%ad%n%cn%n%ce%n%cd%n%B", "--date=raw", "--encoding=UTF-8"];
  const range = ["--reverse", "--topo-order", "--ignore-missing", tip, "--not", ...without, "--"];
  const records = await gitRecords(folder, ["log", "-z", "--no-show-signature", ...format, ...range]);
  const person = ([name = "", email = "", date = ""]: string[]) => ({ name, email, date });
  return records.map((record) => {
    const [hashes = "", ...lines] = record.split("\n");
    const [hash = "", tree = "", ...parents] = hashes.trim().split(" ");
    const message = lines.slice(6).join("\n");
    return { hash, tree, parents, author: person(lines), committer: person(lines.slice(3)), message };
  });
}
