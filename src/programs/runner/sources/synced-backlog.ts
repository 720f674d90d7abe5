import { type Backlog, isTicketFile } from "../../../backlog/files/index.js";
import { mergeBacklogs } from "../../../backlog/files/merge/index.js";
import { explain, UsageError } from "../../../base/errors.js";
import { describeChanges } from "../../../run/backlog/changes.js";
import type { Job } from "../job.js";
import { filesBetween, IN_BRANCH } from "../landing/repository.js";
import { runGit } from "../workspace/git.js";
import { isBelow, readRecord } from "../workspace/record.js";
import { hostBacklog } from "./host-backlog.js";

// The run writes its own backlog into every clone, which would undo what the user's new commits do to that file.

/** By path, a file before and after those commits. It is undefined where it does not exist. */
type Edits = Map<string, Record<"before" | "after", Buffer | undefined>>;

export async function backlogEdits({ inbox }: Job, before: string, after: string): Promise<Edits> {
  const edits: Edits = new Map();
  const path = inbox.files?.path;
  if (path === undefined) return edits;
  for (const file of await filesBetween(before, after)) {
    if (file !== path && !(isBelow(file, path) && isTicketFile(file))) continue;
    edits.set(file, { before: await contentIn(before, file), after: await contentIn(after, file) });
  }
  return edits;
}

async function contentIn(tree: string, path: string): Promise<Buffer | undefined> {
  const { code, stdout } = await runGit(["cat-file", "blob", `${tree}:${path}`], { ...IN_BRANCH, accept: [0, 128] });
  return code === 0 ? stdout : undefined;
}

/** Hands the run its backlog with these edits, as if `up` had sent it. What `up` has sent already changes nothing. */
export function takeBacklogEdits({ inbox, journal }: Job, edits: Edits): void {
  const spec = inbox.files;
  if (!spec || edits.size === 0) return;
  const sent = hostBacklog(spec);
  const [base, ours] = [withSide(sent, edits, "before"), withSide(sent, edits, "after")];
  // A backlog that the user has only stopped tracking is still on their disk.
  if (ours.files.size === 0) return;
  try {
    const files = [...mergeBacklogs({ base, ours, theirs: sent }).backlog.files].map(([path, content]) => {
      const executable = spec.files.some((file) => file.path === path && file.executable);
      return { path, executable, base64: content.toString("base64") };
    });
    const { changes } = inbox.put({ source: { ...spec, files }, branch: readRecord().branch });
    const what = changes && describeChanges(changes);
    if (what) journal.notice("info", `your commits have changed ${spec.path} (${what})`);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    journal.notice("warning", `the run keeps its own ${spec.path}, and will commit it over yours: ${explain(error)}`);
  }
}

function withSide({ path, files }: Backlog, edits: Edits, side: "before" | "after"): Backlog {
  const edited = new Map(files);
  for (const [file, { [side]: content }] of edits) {
    if (content) edited.set(file, content);
    else edited.delete(file);
  }
  return { path, files: edited };
}
