import { issuesContent } from "../../backlog/trackers/content.js";
import { TrackerUnavailable } from "../../backlog/trackers/failures.js";
import { explain } from "../../base/errors.js";
import { count, list } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import { type FileBacklog, findBacklog } from "../../config/backlog-files.js";
import { parseTasks, trackerSource, withTracker } from "../../config/backlog-tracker.js";
import { checkWatchable, withFlags } from "../../config/flags.js";
import { type Config, loadConfig } from "../../config/load.js";
import { linesToApprove } from "../../config/trust.js";
import { backlogContent, promptContent, withReopened } from "../../run/backlog/content.js";
import type { BacklogContent } from "../../run/prompt.js";
import { type SourceSpec, sourceLabel, type TrackerSource } from "../../wire/spec.js";
import { requireApproval } from "../store/approvals.js";
import { isFileBacklog, type ProjectFiles, requestedByBacklog } from "./files.js";
import type { UpRequest } from "./request.js";
import { type FileSource, readFileSource } from "./sent-files.js";
import type { WallSettings } from "./walls.js";

const USUAL_COMPLETION = ["<promise>NO MORE TASKS</promise>", "<promise>COMPLETE</promise>"];

/** `content` is the backlog as this machine sees it. It is missing where the tracker was not asked. */
export type LoadedBacklog = { source: SourceSpec; content?: BacklogContent; notices: Progress[] };

/** Where the tasks come from, and what is there now. Without `walls`, no tracker is asked. */
export async function loadBacklog(
  request: UpRequest,
  config: Config,
  files: ProjectFiles,
  walls: WallSettings | undefined,
): Promise<LoadedBacklog> {
  const { repository, env } = request;
  if (files.backlog) return fromFiles(request, files.backlog);
  const tasks = parseTasks(config.tasks);
  if (tasks.from === "tracker")
    return fromTracker(request, await trackerSource(tasks.name, repository, config, env), walls);
  const completion = config.completion?.length ? config.completion.map((line) => line.trim()) : USUAL_COMPLETION;
  const text = `no backlog: ${config.prompt} runs until it ends with ${completion.join(" or ")}`;
  return { source: { from: "prompt", completion }, content: promptContent(), notices: [{ type: "info", text }] };
}

async function fromFiles({ repository, env }: UpRequest, found: FileBacklog): Promise<LoadedBacklog> {
  const { backlog, parsed, others } = found;
  const source = await readFileSource(repository, found, env);
  const content = backlogContent(withReopened(parsed.tasks, source.reopened), {
    ...parsed,
    openEnded: parsed.kind === "goal",
  });
  const also = others.length > 0 ? `. There is also ${list(others)}: choose with --tasks` : "";
  const notices: Progress[] = [{ type: "info", text: `backlog: ${backlog.path}, ${tally(content)}${also}` }];
  for (const text of parsed.warnings) notices.push({ type: "warning", text });
  if (parsed.emptiness) notices.push({ type: "warning", text: explain(parsed.emptiness) });
  return { source, content, notices };
}

async function fromTracker(
  request: UpRequest,
  source: TrackerSource,
  walls: WallSettings | undefined,
): Promise<LoadedBacklog> {
  const { env, job, mode } = request;
  const label = sourceLabel(source);
  const mustRead = mode === "dry-run" || job === "audit";
  // Through an uplink the sandbox has a way to the tracker that this machine need not have. The runner reads for itself.
  if (!walls || (walls.uplink && !mustRead)) return { source, notices: [{ type: "info", text: `backlog: ${label}` }] };
  try {
    const tasks = await withTracker(source, { env, cas: walls.cas }, (issues) => issues.list());
    const content = issuesContent(tasks, source);
    const wanted = source.labels.include.length > 0 ? ` labelled ${source.labels.include.join(" or ")}` : "";
    const notice: Progress =
      tasks.length > 0
        ? { type: "info", text: `backlog: ${label}, ${tally(content)}` }
        : { type: "warning", text: `${label} has no open issue${wanted}` };
    return { source, content, notices: [notice] };
  } catch (error) {
    if (mustRead || !(error instanceof TrackerUnavailable)) throw error;
    return { source, notices: [{ type: "warning", text: `${error.message}. The sandbox will ask for itself` }] };
  }
}

function tally({ tasks }: BacklogContent): string {
  const counts = new Map([["open", 0]]);
  for (const { status, human } of tasks.values()) {
    const group = human && status === "open" ? "for a human" : status;
    counts.set(group, (counts.get(group) ?? 0) + 1);
  }
  return `${count(tasks.size, "task")} (${[...counts].map(([group, amount]) => `${amount} ${group}`).join(", ")})`;
}

export type WatchedBacklog = { source: FileSource; isEmpty: boolean };

/**
 * Loads only the backlog, for a run that is going on. It needs the same approval as at the start. Returns undefined where
 * the runner reads the backlog itself: from a tracker, or in a mounted tree.
 */
export async function reloadBacklog(request: UpRequest, isWatched: boolean): Promise<WatchedBacklog | undefined> {
  const { repository, flags, env, approve } = request;
  const config = withFlags(await loadConfig(repository, env), flags);
  if (flags.mount || !isFileBacklog(config)) return undefined;
  const found = await findBacklog(repository, config.tasks, isWatched);
  const lines = await linesToApprove(repository, config, requestedByBacklog(found, config), env, []);
  await requireApproval(repository, lines, approve);
  if (isWatched) checkWatchable(found.parsed.kind === "goal");
  return { source: await readFileSource(repository, found, env), isEmpty: found.parsed.tasks.length === 0 };
}
