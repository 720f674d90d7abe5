import { randomUUID } from "node:crypto";
import { isTicketFile } from "../../../backlog/files/paths.js";
import { readStored } from "../../../base/stored.js";
import { runSummarySchema } from "../../../run/summary.js";
import { SUMMARY_FILE } from "../../../wire/paths.js";
import type { Export } from "../../../wire/replies.js";
import type { ExportScope, Params } from "../../../wire/requests.js";
import { hasHistory, IN_BRANCH, sendHistory } from "../landing/repository.js";
import { isMounted } from "../mounted.js";
import type { Exchange } from "../server/http2.js";
import { RESCUE_REFS, rescueName } from "./branch.js";
import { savedFeedback } from "./feedback.js";
import { readFiles, removeFiles } from "./files.js";
import { replaceUnfetchable } from "./fsck.js";
import { commitUncommitted, git, isAncestor, resolve, unpackObjects, writePack } from "./git.js";
import { storedObjects } from "./lfs.js";
import { collectMergeInputs } from "./merge-inputs.js";
import { findRecord, lastGood, type WorkspaceRecord, withoutBacklog } from "./record.js";
import { Snapshots } from "./snapshot.js";
import { submoduleWork } from "./submodules.js";
import { changedFiles } from "./trees.js";

/** Answers the host's fetch: every commit and uncommitted change that it lacks. It is safe while an agent is at work. */
export async function exportWork({ have, scope }: Params<"export">, { thenSend }: Exchange): Promise<Export> {
  const record = findRecord();
  if (!record) return { refs: {}, onlyBacklog: false, feedback: "", pack: false };
  const summary = readStored(SUMMARY_FILE, runSummarySchema);
  const { restsOn } = record;
  // Only the coordinator has a summary, or a branch that can be ahead of its own clone.
  const tip = lastGood(summary);
  const isLanded = tip !== restsOn && (await hasHistory(tip));
  const good = isLanded ? tip : (restsOn ?? tip);
  if (isLanded && scope !== "checked")
    await sendHistory([good], [restsOn ?? record.base], (pack) => unpackObjects(pack));

  const work = { handover: collectMergeInputs(summary), ...(await describeWork(record, good, scope, have)) };
  const wanted = [...new Set([...Object.values(work.refs), good])].filter((hash) => !have.includes(hash));
  // The coordinator's repository is whole, whatever an agent has done to the clone.
  const from = scope === "checked" && (await hasHistory(good)) ? IN_BRANCH : {};
  if (wanted.length > 0) thenSend((output, signal) => writePack(wanted, have, output, { ...from, signal }));
  return {
    ...work,
    feedback: savedFeedback(),
    lfs: await storedObjects(),
    pack: wanted.length > 0,
  };
}

async function describeWork(
  record: WorkspaceRecord,
  good: string,
  scope: ExportScope,
  have: string[],
): Promise<Omit<Export, "feedback" | "pack">> {
  const { base, branch } = record;
  if (scope === "checked") return { base, good, refs: {}, onlyBacklog: false };
  const head = (await resolve("HEAD")) ?? good;
  const refs: Export["refs"] = { head, ...(await otherWork(head, branch)) };
  if (scope === "commits") return { base, good, refs: await replaceUnfetchable(refs, good, have), onlyBacklog: false };

  const snapshots = new Snapshots(`.git/sandbox-export-${randomUUID()}`);
  const { tree } = await snapshots.take(head, record.restsOn ?? good).finally(() => removeFiles([snapshots.index]));
  const uncommitted = await changedFiles(head, tree);
  if (uncommitted.length > 0) refs.wip = await commitUncommitted(tree, head);
  for (const { path, tip } of await submoduleWork()) refs[rescueName(`submodule-${path}`)] = tip;
  const onlyBacklog = uncommitted.length > 0 && withoutBacklog(uncommitted).length === 0;
  return {
    base,
    good,
    refs: await replaceUnfetchable(refs, good, have),
    onlyBacklog,
    backlog: await untrackedBacklog(record),
  };
}

async function untrackedBacklog({ backlog, held }: WorkspaceRecord): Promise<Export["backlog"]> {
  if (backlog === undefined || isMounted() || withoutBacklog(held).length === held.length) return undefined;
  const files = [...(await readFiles(backlog))].filter(([path]) => path === backlog || isTicketFile(path));
  return files.map(([path, content]) => ({ path, base64: content.toString("base64") }));
}

/** What was set aside, and what lies on other branches or in the stash. */
async function otherWork(head: string, branch: string): Promise<Export["refs"]> {
  const listed = await git(["for-each-ref", "--format=%(objectname) %(refname)", RESCUE_REFS, "refs/heads"]);
  const stashed = (await resolve("refs/stash")) ? await git(["log", "-g", "--format=%H stash-%h", "refs/stash"]) : "";
  const refs: Export["refs"] = {};
  for (const line of `${listed}\n${stashed}`.split("\n")) {
    const [hash, ref] = line.split(" ");
    if (!hash || !ref) continue;
    const isBranch = ref.startsWith("refs/heads/");
    if (isBranch && (await isAncestor(hash, head))) continue;
    const short =
      ref === `refs/heads/${branch}` ? "branch" : ref.replace("refs/heads/", "branch-").replace(`${RESCUE_REFS}/`, "");
    const name = rescueName(short);
    refs[name in refs ? `${name}-${hash.slice(0, 8)}` : name] = hash;
  }
  return refs;
}
