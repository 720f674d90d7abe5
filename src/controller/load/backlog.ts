import { TrackerUnavailable } from "../../backlog/trackers/failures.js";
import { issuesContent } from "../../backlog/trackers/registry.js";
import { explain, UsageError } from "../../base/errors.js";
import { count, list } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import type { FileBacklog } from "../../config/backlog-files.js";
import { reopenedTasks } from "../../config/backlog-reopened.js";
import { parseTasks, trackerSource, withTracker } from "../../config/backlog-tracker.js";
import type { Walls } from "../../config/walls/resolve.js";
import { withCommittedLineEnds } from "../../git/sent-files.js";
import { backlogContent, promptContent, withReopened } from "../../run/backlog/content.js";
import type { BacklogContent } from "../../run/prompt.js";
import { type SourceSpec, sourceLabel, type TrackerSource } from "../../wire/spec.js";
import type { PlanRequest } from "../plan/plan.js";
import type { Inputs } from "./files.js";

const USUAL_COMPLETION = ["<promise>NO MORE TASKS</promise>", "<promise>COMPLETE</promise>"];

export type PlannedSource = { source: SourceSpec; reading?: BacklogContent; notices: Progress[] };

/** Where the tasks come from, and what is there now. Without `walls`, no tracker is asked. */
export async function planSource(
  request: PlanRequest,
  inputs: Inputs,
  walls: Walls | undefined,
): Promise<PlannedSource> {
  const { repository, config, env } = request;
  if (inputs.backlog) return fromFiles(request, inputs.backlog);
  const tasks = parseTasks(config.tasks);
  if (tasks.from === "tracker")
    return fromTracker(request, await trackerSource(tasks.name, repository, config, env), walls);
  const completion = config.completion?.length ? config.completion.map((line) => line.trim()) : USUAL_COMPLETION;
  const text = `no backlog: ${config.prompt} runs until it ends with ${completion.join(" or ")}`;
  return { source: { from: "prompt", completion }, reading: promptContent(), notices: [{ type: "info", text }] };
}

async function fromFiles({ repository, env }: PlanRequest, found: FileBacklog): Promise<PlannedSource> {
  const { backlog, parsed, others } = found;
  const onDisk = found.files.map(({ path, executable }) => {
    return { path, executable, base64: backlog.files.get(path)?.toString("base64") ?? "" };
  });
  const files = await withCommittedLineEnds(repository, onDisk, env);
  const reopened = await reopenedTasks(repository, found);
  const reading = backlogContent(withReopened(parsed.tasks, reopened), {
    ...parsed,
    openEnded: parsed.kind === "goal",
  });
  const also = others.length > 0 ? `. There is also ${list(others)}: choose with --tasks` : "";
  const notices: Progress[] = [{ type: "info", text: `backlog: ${backlog.path}, ${tally(reading)}${also}` }];
  if (parsed.emptiness) notices.push({ type: "warning", text: explain(parsed.emptiness) });
  return {
    source: { from: "files", path: backlog.path, files, ...(reopened.length > 0 && { reopened }) },
    reading,
    notices,
  };
}

async function fromTracker(
  request: PlanRequest,
  source: TrackerSource,
  walls: Walls | undefined,
): Promise<PlannedSource> {
  const { env, flags } = request;
  const label = sourceLabel(source);
  const mustRead = flags.dryRun || flags.audit !== undefined;
  // Through an uplink the sandbox has a way to the tracker that this machine need not have. The runner reads for itself.
  if (!walls || (walls.uplink && !mustRead)) return { source, notices: [{ type: "info", text: `backlog: ${label}` }] };
  try {
    const tasks = await withTracker(source, { env, cas: walls.cas }, (issues) => issues.list());
    const reading = issuesContent(tasks, source);
    const wanted = source.labels.include.length > 0 ? ` labelled ${source.labels.include.join(" or ")}` : "";
    const notice: Progress =
      tasks.length > 0
        ? { type: "info", text: `backlog: ${label}, ${tally(reading)}` }
        : { type: "warning", text: `${label} has no open issue${wanted}` };
    return { source, reading, notices: [notice] };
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

/** The ids as the backlog spells them. */
export function checkOnly(only: string[], { source, reading }: PlannedSource): string[] {
  if (source.from === "prompt" && only.length > 0) throw new UsageError("--only needs a backlog, and there is none");
  const ids = [...(reading?.tasks.keys() ?? [])];
  return only.map((given) => {
    const bare = given.replace(/^#(?=\d+$)/, "");
    const id = reading
      ? (ids.find((id) => id === given) ?? ids.find((id) => id.toLowerCase() === bare.toLowerCase()))
      : bare;
    if (id !== undefined) return id;
    throw new UsageError(`--only: no task in ${sourceLabel(source)} has the id ${JSON.stringify(given)}`, {
      detail: `The ids are: ${list(ids, 20)}`,
      remedy: "`sandbox tasks` lists them with their titles.",
    });
  });
}
