import { decodeText } from "../../backlog/files/text.js";
import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { type FileBacklog, findBacklog } from "../../config/backlog-files.js";
import { parseTasks } from "../../config/backlog-tracker.js";
import { carriedBy } from "../../config/carry.js";
import { asksToWatch } from "../../config/flags.js";
import type { Config } from "../../config/load.js";
import { type Located, locateFile, readLocated } from "../../config/paths.js";
import type { RequestedFile } from "../../config/trust.js";
import { needsBacklog, type UpRequest } from "./request.js";
import { readSentFiles } from "./sent-files.js";

const MAX_TEXT_BYTES = 4 * 2 ** 20;

/** All that a plan takes from the working tree. */
export type ProjectFiles = Awaited<ReturnType<typeof readProjectFiles>>;

export async function readProjectFiles({ repository, flags, job, env }: UpRequest, config: Config) {
  const { user, project, tasks } = config;
  // These go in because the project, and not the user, named them or linked to them.
  const requested: RequestedFile[] = [];
  const notices: Progress[] = [];
  const carried: Located[] = [];
  // Whoever names a file, a link in its place is the project's doing.
  const note = ({ path, real }: Located, isProjects: boolean) => {
    if (isProjects || path !== real) requested.push({ real, shown: real });
  };

  for (const item of config.carry ?? []) {
    const files = await carriedBy(repository, item);
    if (files.length === 0 && project.carry?.includes(item)) {
      notices.push({ type: "warning", text: `carry: there is no file for ${JSON.stringify(item)}` });
    }
    for (const file of files) note(file, !user.carry?.includes(item));
    carried.push(...files);
  }

  const readText = async (key: "prompt" | "spec") => {
    if (config[key] === undefined) return undefined;
    const file = await locateFile(repository, config[key], key);
    const text = decodeText(await readLocated(repository, file, MAX_TEXT_BYTES), file.path);
    if (!text.trim()) throw new UsageError(`${key}: ${file.path} is empty`);
    note(file, project[key] !== undefined);
    carried.push({ ...file, path: file.real });
    return text;
  };
  const prompt = await readText("prompt");
  const specification = await readText("spec");

  const hasBacklog = needsBacklog(job) && isFileBacklog(config);
  const backlog = hasBacklog ? await findBacklog(repository, tasks, asksToWatch(flags)) : undefined;
  if (backlog) requested.push(...requestedByBacklog(backlog, config));
  return { backlog, prompt, specification, carry: await readSentFiles(repository, carried, env), requested, notices };
}

export function isFileBacklog({ tasks }: Config): boolean {
  return parseTasks(tasks).from === "files";
}

export function requestedByBacklog({ at, files }: FileBacklog, { project }: Config): RequestedFile[] {
  const isProjects = project.tasks !== undefined || at.path !== at.real;
  return files.flatMap(({ path, real }) => {
    if (path !== real) return { real, shown: real };
    // A folder of tickets is approved as a whole, so that a new ticket asks nothing.
    return isProjects ? { real, shown: at.real } : [];
  });
}
