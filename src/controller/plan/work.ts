import { agentNamed } from "../../agents/registry.js";
import { UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import { limitsOf } from "../../config/agents.js";
import { asksToWatch, checkWatchable } from "../../config/flags.js";
import { backlogSection } from "../../run/backlog/content.js";
import { joinSections, section } from "../../run/prompt.js";
import {
  type AuditSpec,
  type DraftSpec,
  isTrackerSource,
  type LoopSpec,
  type RunSpec,
  sourceLabel,
} from "../../wire/spec.js";
import type { LoadedBacklog } from "../load/backlog.js";
import type { Auditors, LoadedDraft, LoadedLoop } from "../load/job.js";
import type { Project } from "../load/project.js";
import { servicesSection } from "./services.js";

const WATCH_INTERVAL_MS = 60_000;

export function planWork(project: Project): RunSpec["work"] {
  const { job } = project;
  if (job.kind === "setup") return { job: "setup" };
  if (job.kind === "branch") return { job: "branch", checks: job.checks, tracker: job.tracker };
  if (job.kind === "loop") return planLoop(project, job);
  if (job.kind === "draft") return planDraft(project, job);
  return planAudit(project, job, backlogSection(sourceLabel(job.backlog.source), job.backlog.content));
}

function planLoop(
  { config, flags, files, workers, walls, services }: Project,
  { agents, backlog, prompts, checks, protect }: LoadedLoop,
): LoopSpec {
  const { agent, fallback, escalate, reviewer, confirm } = agents;
  const isUnordered = isTrackerSource(backlog.source) || files.backlog?.parsed.kind === "tickets";
  const only = resolveOnly(flags.only ?? [], backlog);
  const work = files.prompt || prompts.work;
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
    prompts: { ...prompts, work: services.length > 0 ? joinSections(work, servicesSection(services)) : work },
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
    pull: walls.pull && { ...walls.pull.spec, npmRegistry: walls.npmRegistry },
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

function planAudit(project: Project, job: Auditors, backlog?: string): AuditSpec {
  const specification = specificationSection(project);
  const angles = job.angles.map(({ name, prompt }) => {
    return { name, prompt: joinSections(job.commonPrompt, section("Your angle", prompt), specification, backlog) };
  });
  return { job: "audit", reviewer: job.agents.reviewer, limits: limitsOf(project.config), angles };
}

function planDraft(project: Project, job: LoadedDraft): DraftSpec {
  const checks = job.checks.map(({ name, run }) => `- ${name}: ${run}`).join("\n");
  return {
    job: "draft",
    agent: job.agents.agent,
    prompt: joinSections(job.prompt, section("The project's checks", checks), specificationSection(project)),
    file: project.flags.output ?? "prd.json",
    audit: planAudit(project, job),
  };
}

function specificationSection({ config, files }: Project): string {
  return section(`The specification (${config.spec})`, files.specification);
}
