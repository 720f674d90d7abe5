import { decodeText } from "../../backlog/files/text.js";
import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { type FileBacklog, findBacklog } from "../../config/backlog-files.js";
import { parseTasks } from "../../config/backlog-tracker.js";
import { carriedBy, readCarried } from "../../config/carry.js";
import { asksToWatch, type Flags } from "../../config/flags.js";
import type { Config } from "../../config/load.js";
import { type Located, locateFile, readLocated } from "../../config/paths.js";
import type { RequestedFile } from "../../config/trust.js";
import type { Repository } from "../../git/repository.js";
import { withCommittedLineEnds } from "../../git/sent-files.js";
import type { SentFile } from "../../wire/spec.js";

const MAX_TEXT_BYTES = 4 * 2 ** 20;

/** All that a plan takes from the working tree. */
export type Inputs = {
  backlog?: FileBacklog;
  prompt?: string;
  specification?: string;
  carry: SentFile[];
  /** The files that go in because the project, and not the user, named them or linked to them. */
  chosen: RequestedFile[];
  notices: Progress[];
};

export async function readInputs(
  repository: Repository,
  config: Config,
  flags: Flags,
  env: NodeJS.ProcessEnv,
): Promise<Inputs> {
  const { user, project, tasks } = config;
  const chosen: RequestedFile[] = [];
  const notices: Progress[] = [];
  const carried: Located[] = [];
  // Whoever names a file, a link in its place is the project's doing.
  const note = ({ path, real }: Located, isProjects: boolean) => {
    if (isProjects || path !== real) chosen.push({ real, shown: real });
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

  const hasFiles = flags.loop !== false && parseTasks(tasks).from === "files";
  const backlog = hasFiles ? await findBacklog(repository, tasks, asksToWatch(flags)) : undefined;
  for (const file of backlog?.files ?? []) {
    const isProjects = project.tasks !== undefined || backlog?.at.path !== backlog?.at.real;
    // A folder of tickets is approved as a whole, so that a new ticket asks nothing.
    if (backlog && isProjects && file.path === file.real) chosen.push({ real: file.real, shown: backlog.at.real });
    else note(file, false);
  }

  const carry = await withCommittedLineEnds(repository, await readCarried(repository, carried), env);
  return { backlog, prompt, specification, carry, chosen, notices };
}
