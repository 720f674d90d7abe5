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
  if (files.length === 0) return [];
  const [sent, head] = await together(
    withCommittedLineEnds(repository, await readCarried(repository, files), env),
    commitOf(repository, "HEAD"),
  );
  const tracked = head === undefined ? undefined : await entriesOf(repository, head);
  return sent.map((file) => ({ ...file, committed: tracked?.get(file.path)?.id ?? null }));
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
  const [files, reopened] = await together(
    withCommittedLineEnds(repository, onDisk, env),
    reopenedTasks(repository, found),
  );
  return { from: "files", path: backlog.path, files, ...(reopened.length > 0 && { reopened }) };
}
