import { count, list, shortHash } from "../../../base/format.js";
import { workflowChanges } from "../../../controller/ship/risky/workflows.js";
import { git } from "../../../git/git.js";
import { listLfsFiles } from "../../../git/lfs.js";
import { scanHistory } from "../member/risks/history.js";
import { secretsIn } from "../member/risks/secrets.js";
import type { PullContext } from "./context.js";

const MOST_NAMED = 5;

/**
 * Why the commits up to this one must wait for the user, if they must. Every commit counts, since a push publishes what
 * a later one has taken back. The `known` commits are the user's own, and those that GitHub has already.
 */
export async function reasonToHold(context: PullContext, known: string[], tip: string): Promise<string | undefined> {
  const { folder, inBranch, spec } = context;
  const workflows = await workflowChanges(folder, known, tip, spec.filesThatRun);
  const { secrets, large, skipped } = await scanHistory(known, tip, inBranch);
  const inMessages = await secretsIn(
    "messages",
    await git(folder, ["log", "--format=%B", tip, "--not", ...known, "--"]),
  );
  const lfs = await newLfsFiles(context, known, tip);
  const reasons = [
    ...workflows.map(({ path, commit }) => `${shortHash(commit)} changes the CI workflow ${path}`),
    ...secrets.map(({ blob, kind }) => `a commit has a possible secret (${kind}) in ${blob.path}`),
    ...inMessages.map(({ kind }) => `a commit's message has a possible secret (${kind})`),
    ...large.map(({ path }) => `${path} is too large to be scanned for secrets`),
    ...(skipped > 0 ? [`${count(skipped, "file")} could not be scanned for secrets`] : []),
    ...lfs.map((path) => `${path} is in Git LFS, to which the runner cannot upload`),
  ];
  return reasons.length > 0 ? list([...new Set(reasons)], MOST_NAMED) : undefined;
}

async function newLfsFiles({ folder }: PullContext, known: string[], tip: string): Promise<string[]> {
  const [now = [], ...before] = await Promise.all([tip, ...known].map((commit) => listLfsFiles(folder, commit)));
  const stored = new Set(before.flat().map(({ oid }) => oid));
  return now.filter(({ oid }) => !stored.has(oid)).map(({ path }) => path);
}

/** Returns a function that masks the secrets in these texts, which may quote a check's output or the agent. */
export async function secretMask(texts: string[]): Promise<(text: string) => string> {
  const secrets = await secretsIn("text", texts.join("\n"));
  return (text) => secrets.reduce((masked, { value }) => masked.replaceAll(value, "(a possible secret)"), text);
}
