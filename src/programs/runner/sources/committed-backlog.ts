import { isTicketFile } from "../../../backlog/files/index.js";
import { explain, UsageError } from "../../../base/errors.js";
import type { SyncRequest } from "../../../wire/branch-request.js";
import type { Job } from "../job.js";
import { branchGit, IN_BRANCH } from "../landing/repository.js";
import { blobsOf, runGit } from "../workspace/git.js";
import { readRecord } from "../workspace/record.js";

/**
 * Hands a run those files of its backlog that the user's new commits change, as if `up` had sent them. It writes its
 * own backlog into every clone, so otherwise the next task's commit would undo that change. Returns whether
 * a task is new or changed.
 */
export async function takeCommittedBacklog(
  { inbox, journal }: Pick<Job, "inbox" | "journal">,
  { head, commit = head, keepsBase }: SyncRequest,
): Promise<boolean> {
  const spec = inbox.files;
  if (!spec?.committed) return false;
  const blobsIn = (commit: string) => blobsOf(commit, [spec.path], IN_BRANCH);
  const before = keepsBase
    ? await blobsIn(await branchGit(["merge-base", journal.state.good, commit]))
    : new Map(spec.committed);
  const after = await blobsIn(commit);
  // A backlog that the user has only stopped tracking is still on their disk.
  if (after.size === 0) return false;

  const files = new Map(spec.files.map((file) => [file.path, file]));
  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const blob = after.get(path);
    if (blob === before.get(path) || (path !== spec.path && !isTicketFile(path))) continue;
    const content = blob && (await runGit(["cat-file", "blob", blob], IN_BRANCH)).stdout;
    if (content) files.set(path, { executable: false, ...files.get(path), path, base64: content.toString("base64") });
    else files.delete(path);
  }
  // What `up` has sent in the meantime is newer.
  if (inbox.files !== spec) return false;
  try {
    const source = { ...spec, files: [...files.values()], committed: keepsBase ? spec.committed : [...after] };
    const { changes } = inbox.put({ source, branch: readRecord().branch });
    return changes !== undefined && changes.added.length + changes.changed.length > 0;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    journal.notice("warning", `the run keeps its own ${spec.path}, and will commit it over yours: ${explain(error)}`);
    return false;
  }
}
