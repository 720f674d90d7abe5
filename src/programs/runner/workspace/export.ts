import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { isTicketFile } from "../../../backlog/files/paths.js";
import { runSummarySchema } from "../../../run/summary.js";
import { SUMMARY_FILE } from "../../../wire/paths.js";
import type { Export } from "../../../wire/replies.js";
import type { ExportScope, Params } from "../../../wire/requests.js";
import { isMounted } from "../mounted.js";
import type { Exchange } from "../server/http2.js";
import { readStored } from "../store.js";
import { RESCUE_REFS, rescueName } from "./branch.js";
import { savedFeedback } from "./feedback.js";
import { readFiles, removeFiles } from "./files.js";
import { replaceUnfetchable } from "./fsck.js";
import { commitUncommitted, existingObjects, git, isAncestor, resolve, revisionInput } from "./git.js";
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
  const work = {
    handover: collectMergeInputs(summary),
    ...(await describeWork(record, lastGood(summary), scope, have)),
  };
  const tips = [...Object.values(work.refs), ...(work.good ? [work.good] : [])];
  const wanted = [...new Set(tips)].filter((tip) => !have.includes(tip));
  if (wanted.length > 0) thenSend((output, signal) => writePack(wanted, have, output, signal));
  return { ...work, feedback: savedFeedback(), lfs: await storedObjects(), pack: wanted.length > 0 };
}

async function writePack(wanted: string[], have: string[], output: Writable, signal: AbortSignal): Promise<void> {
  const input = revisionInput(wanted, await existingObjects(have));
  await git(["pack-objects", "--quiet", "--revs", "--thin", "--stdout"], { input, output, signal });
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
  const { tree } = await snapshots.take(head, good).finally(() => removeFiles([snapshots.index]));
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
