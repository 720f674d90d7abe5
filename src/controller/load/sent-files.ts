import { together } from "../../base/together.js";
import type { FileBacklog } from "../../config/backlog-files.js";
import { readCarried } from "../../config/carry.js";
import type { Located } from "../../config/paths.js";
import { commitOf } from "../../git/git.js";
import { entriesOf } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { withCommittedLineEnds } from "../../git/sent-files.js";
import type { SentFile, SourceSpec } from "../../wire/spec.js";
import { reopenedTasks } from "./reopened-tasks.js";

// These files go into a sandbox as they are on disk. A Compose project's control container reads them this way too.

export type FileSource = Extract<SourceSpec, { from: "files" }>;

export async function readSentFiles(
  repository: Repository,
  files: Located[],
  env: NodeJS.ProcessEnv,
): Promise<SentFile[]> {
  return withCommittedLineEnds(repository, await readCarried(repository, files), env);
}

export async function readFileSource(
  repository: Repository,
  found: FileBacklog,
  env: NodeJS.ProcessEnv,
): Promise<FileSource> {
  const { backlog } = found;
  const onDisk = found.files.map(({ path, executable }) => {
    return { path, executable, base64: backlog.files.get(path)?.toString("base64") ?? "" };
  });
  const [files, reopened, committed] = await together(
    withCommittedLineEnds(repository, onDisk, env),
    reopenedTasks(repository, found),
    committedBlobs(repository, backlog.path),
  );
  return { from: "files", path: backlog.path, files, committed, ...(reopened.length > 0 && { reopened }) };
}

async function committedBlobs(repository: Repository, path: string): Promise<[string, string][]> {
  const head = await commitOf(repository, "HEAD");
  return head === undefined ? [] : [...(await entriesOf(repository, head, path))].map(([file, { id }]) => [file, id]);
}
