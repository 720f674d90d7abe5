import { agentNamed } from "../../agents/registry.js";
import { UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import { limitsOf } from "../../config/agents.js";
import { asksToWatch, checkWatchable } from "../../config/flags.js";
import { describeTask, joinSections, section } from "../../run/prompt.js";
import { type AuditSpec, isTrackerSource, type LoopSpec, type RunSpec, sourceLabel } from "../../wire/spec.js";
import type { LoadedBacklog } from "../load/backlog.js";
import type { LoadedAudit, LoadedLoop } from "../load/job.js";
import type { Project } from "../load/project.js";

const WATCH_INTERVAL_MS = 60_000;

export function planWork(project: Project): RunSpec["work"] {
  const { job } = project;
  if (job.kind === "setup") return { job: "setup" };
  if (job.kind === "branch") return { job: "branch", checks: job.checks, tracker: job.tracker };
  return job.kind === "loop" ? planLoop(project, job) : planAudit(project, job);
}

function planLoop(
  { config, flags, files, workers }: Project,
  { agents, backlog, prompts, checks, protect }: LoadedLoop,
): LoopSpec {
  const { agent, fallback, escalate, reviewer, confirm } = agents;
  const isUnordered = isTrackerSource(backlog.source) || files.backlog?.parsed.kind === "tickets";
  const only = resolveOnly(flags.only ?? [], backlog);
  if (asksToWatch(flags)) checkWatchable(backlog.content?.openEnded === true);
  return {
    job: "loop",
    source: backlog.source,
    policy: {
      limits: limitsOf(config),
      only,
      pick: config.pick ?? (isUnordered && agentNamed(agent.kind).can.includes("giveVerdicts") ? "agent" : "order"),
      reviewEvery: config.review?.every,
      watch: asksToWatch(flags) ? (config.watch?.interval ?? WATCH_INTERVAL_MS) : undefined,
      onRed: config.onRed,
      parallel: workers.parallel > 1 ? workers.parallel : undefined,
    },
    prompts: { ...prompts, ...(files.prompt && { work: files.prompt }) },
    retry: flags.retry,
    agent,
    fallback,
    escalate,
    reviewer,
    reviewEach: config.review?.each ?? false,
    confirm,
    specification: files.specification,
    checks,
    protect,
  };
}

/** Returns the ids of --only as the backlog spells them. */
function resolveOnly(only: string[], { source, content }: LoadedBacklog): string[] {
  if (source.from === "prompt" && only.length > 0) throw new UsageError("--only needs a backlog, and there is none");
  const ids = [...(content?.tasks.keys() ?? [])];
  return only.map((given) => {
    const bare = given.replace(/^#(?=\d+$)/, "");
    const id = content
      ? (ids.find((id) => id === given) ?? ids.find((id) => id.toLowerCase() === bare.toLowerCase()))
      : bare;
    if (id !== undefined) return id;
    throw new UsageError(`--only: no task in ${sourceLabel(source)} has the id ${JSON.stringify(given)}`, {
      detail: `The ids are: ${list(ids, 20)}`,
      remedy: "`sandbox tasks` lists them with their titles.",
    });
  });
}

function planAudit({ config, files }: Project, job: LoadedAudit): AuditSpec {
  const { source, content } = job.backlog;
  const tasks = [...(content?.tasks.values() ?? [])].map((task) =>
    describeTask({ id: task.id, title: `${task.title} (${task.status})` }, task.body),
  );
  const backlog = section(
    `The backlog (${sourceLabel(source)})`,
    joinSections(content?.context, ...tasks).trim() || "It is empty.",
  );
  const specification = section(`The specification (${config.spec})`, files.specification);
  const angles = job.angles.map(({ name, prompt }) => {
    return { name, prompt: joinSections(job.commonPrompt, section("Your angle", prompt), specification, backlog) };
  });
  return { job: "audit", reviewer: job.agents.reviewer, limits: limitsOf(config), angles };
}
