import { relative, resolve } from "node:path";
import { messageOf } from "../../../base/errors.js";
import { oneLine } from "../../../base/format.js";
import { type GitFolder, tryGit } from "../../../git/git.js";
import { type Difference, diffTrees, type Entry, entriesOf, MODE, readBlobs } from "../../../git/objects.js";
import type { RiskyChange } from "../../../report/risks.js";
import type { Fact, Reader } from "./data.js";
import { LOCKFILES, usingRegistry } from "./lockfiles.js";
import { MANIFESTS } from "./manifests.js";
import { type FilesThatRun, folded, whatRuns } from "./paths.js";

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const MAX_LINK_BYTES = 4096;
const WHAT_LENGTH = 300;
const ORDER: RiskyChange["kind"][] = ["runs", "link", "source", "dependency"];

/** What the user's machine knows and a sandbox does not. The registry is asked for only where a lockfile has changed. */
export type RiskRules = { filesThatRun: FilesThatRun; npmRegistry(): Promise<string | undefined> };

/** What to look at closely between two commits: new dependencies, and whatever would run here after a merge. */
export async function riskyChanges(
  repository: GitFolder,
  from: string,
  to: string,
  rules: RiskRules,
): Promise<RiskyChange[]> {
  const changed = await diffTrees(repository, from, to);
  const found = await Promise.all([
    byPath(repository, changed, rules),
    byContent(repository, changed, rules),
    escapingLinks(repository, changed, to),
  ]);
  return found
    .flat()
    .map((change) => ({ ...change, what: oneLine(change.what, WHAT_LENGTH) }))
    .sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}

async function byPath(repository: GitFolder, changed: Difference[], rules: RiskRules): Promise<RiskyChange[]> {
  const describe = whatRuns(rules.filesThatRun, await hooksFolder(repository));
  return changed.flatMap(({ path, before, after }): RiskyChange[] => {
    if (after?.mode === MODE.submodule) {
      return [{ kind: "dependency", path, what: `${before ? "moves the" : "new"} submodule, at ${after.id}` }];
    }
    const what = describe(path);
    return what ? [{ kind: "runs", path, what: `${after ? (before ? "changes" : "adds") : "deletes"} ${what}` }] : [];
  });
}

async function hooksFolder(repository: GitFolder): Promise<string | undefined> {
  const { stdout } = await tryGit(repository, ["config", "--type=path", "--get-all", "core.hooksPath"]);
  // The last is our own, which turns hooks off.
  const folder = stdout.split("\n").at(-2);
  return folder && relative(repository.root, resolve(repository.root, folder));
}

async function byContent(repository: GitFolder, changed: Difference[], rules: RiskRules): Promise<RiskyChange[]> {
  const files = changed.flatMap(({ path, before, after }) => {
    const name = folded(path);
    const reader = [...MANIFESTS, ...LOCKFILES].find(([pattern]) => pattern.test(name))?.[1];
    return reader && after ? [{ path, before, after, reader }] : [];
  });
  const entries = files.flatMap(({ before, after }) => (before ? [after, before] : [after]));
  const blobs = await readBlobs(repository, entries, MAX_FILE_BYTES);
  const hasLockfile = files.some(({ reader }) => LOCKFILES.some(([, known]) => known === reader));
  const usual = hasLockfile ? usingRegistry(await rules.npmRegistry()) : [];
  return files.flatMap(({ path, before, after, reader }): RiskyChange[] => {
    const now = factsOf(after, blobs, reader);
    if (typeof now === "string") return [{ kind: "runs", path, what: `changed, and cannot be read: ${now}` }];
    const earlier = before ? factsOf(before, blobs, reader) : [];
    const known = typeof earlier === "string" ? usual : [...usual, ...earlier];
    return newFacts(known, now).map(({ kind, what }) => ({ kind, path, what }));
  });
}

/** Returns a file's facts, or the reason why it cannot be read. */
function factsOf({ mode, id }: Entry, blobs: Map<string, Buffer>, reader: Reader): Fact[] | string {
  const content = blobs.get(id);
  if (mode === MODE.link || mode === MODE.submodule) return "it is not a plain file";
  if (!content) return "it is too large";
  if (content.includes(0)) return "it is not UTF-8";
  try {
    return reader(new TextDecoder().decode(content).replace(/\r\n?/g, "\n"));
  } catch (error) {
    return messageOf(error);
  }
}

function newFacts(earlier: Fact[], now: Fact[]): Fact[] {
  const known = new Set(earlier.map(({ key }) => key));
  const packages = new Set(earlier.map(({ packageName }) => packageName));
  const fresh = now.filter(
    ({ key, packageName }) => !known.has(key) && (packageName === undefined || packages.has(packageName)),
  );
  return [...new Map(fresh.map((found) => [found.key, found])).values()];
}

async function escapingLinks(repository: GitFolder, changed: Difference[], to: string): Promise<RiskyChange[]> {
  const fresh = changed.flatMap(({ path, after }) => (after?.mode === MODE.link ? [{ path, id: after.id }] : []));
  if (fresh.length === 0) return [];
  const all = new Map([...(await entriesOf(repository, to))].filter(([, { mode }]) => mode === MODE.link));
  const blobs = await readBlobs(repository, [...all.values()], MAX_LINK_BYTES);
  const targetOf = (id: string) => blobs.get(id)?.toString() ?? "/…";
  const links = new Map([...all].map(([path, { id }]) => [folded(path), targetOf(id)]));
  return fresh
    .filter(({ path }) => leavesTree(path, links))
    .map(({ path, id }) => ({ kind: "link", path, what: `a link that leaves the working tree: ${targetOf(id)}` }));
}

const MAX_HOPS = 40;

/** Whether a link ends outside the tree or in `.git`, by way of other links too. `links` gives targets by folded path. */
function leavesTree(path: string, links: Map<string, string>): boolean {
  const reached: string[] = [];
  const ahead = folded(path).split("/");
  let hops = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === ".git") return true;
    if (name === "..") {
      if (reached.pop() === undefined) return true;
      continue;
    }
    const target = links.get([...reached, name].join("/"));
    if (target === undefined) reached.push(name);
    else if (target.startsWith("/") || ++hops > MAX_HOPS) return true;
    else ahead.unshift(...folded(target).split("/"));
  }
  return false;
}
