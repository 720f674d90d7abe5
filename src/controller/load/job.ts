import { readFile } from "node:fs/promises";
import { agentNamed } from "../../agents/registry.js";
import { assetPath } from "../../assets.js";
import type { Progress } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { type Agents, agentsOf, limitsOf, modelNotice, unenforced } from "../../config/agents.js";
import { parseTasks, trackerSource } from "../../config/backlog-tracker.js";
import { asGlob, completeChecks, filesOfChecks } from "../../config/checks.js";
import type { Detected } from "../../config/detect/index.js";
import { asksToWatch } from "../../config/flags.js";
import { type Config, PROJECT_FILE } from "../../config/load.js";
import { pullTargetSchema } from "../../wire/pull-request.js";
import { type Check, type Prompts, promptNameSchema, type RunAccess, type TrackerSource } from "../../wire/spec.js";
import { type LoadedBacklog, loadBacklog } from "./backlog.js";
import type { ProjectFiles } from "./files.js";
import type { Images } from "./images.js";
import type { UpRequest } from "./request.js";
import { runAccess, type WallSettings } from "./walls.js";

const AUDIT_ANGLES = ["data-model", "integration-points", "consumers", "tests"];

export type LoadedLoop = {
  kind: "loop";
  agents: Agents;
  backlog: LoadedBacklog;
  prompts: Prompts;
  checks: Check[];
  protect: string[];
  access: RunAccess;
};
export type Auditors = { agents: Agents; commonPrompt: string; angles: { name: string; prompt: string }[] };
type LoadedAudit = Auditors & { kind: "audit"; backlog: LoadedBacklog };
export type LoadedDraft = Auditors & { kind: "draft"; prompt: string; checks: Check[]; backlog?: undefined };
type LoadedBranch = { kind: "branch"; checks: Check[]; tracker: TrackerSource | undefined; backlog?: undefined };
export type LoadedJob = (
  | LoadedLoop
  | LoadedAudit
  | LoadedDraft
  | LoadedBranch
  | { kind: "setup"; backlog?: undefined }
) & {
  notices: Progress[];
};

type JobInputs = { config: Config; detected: Detected; files: ProjectFiles; images: Images; walls: WallSettings };

/** Reads what the job alone needs: its backlog, its prompts and its checks. */
export async function loadJob(
  request: UpRequest,
  { config, detected, files, images, walls }: JobInputs,
  isApproved: boolean,
): Promise<LoadedJob> {
  const { repository, job, mode, env } = request;
  if (job === "setup") return { kind: job, notices: [] };
  if (job === "branch") {
    const tasks = parseTasks(config.tasks);
    const tracker = tasks.from === "tracker" ? await trackerSource(tasks.name, repository, config, env) : undefined;
    const checks = completeChecks(repository, detected.checks);
    const notices: Progress[] =
      checks.length > 0 ? [] : [{ type: "warning", text: "this project has no checks to run" }];
    return { kind: job, checks, tracker, notices };
  }
  if (job === "draft") {
    const agents = agentsOf(config, env);
    const loose = [agents.agent, agents.reviewer].map((agent) => unenforced(agent, limitsOf(config)));
    const notices = infos(modelNotice(agents.agent, env), ...new Set(loose));
    const checks = completeChecks(repository, detected.checks);
    return { kind: job, ...(await loadAuditors(agents)), prompt: await readPrompt("plan"), checks, notices };
  }
  const backlog = await loadBacklog(request, config, files, isApproved && mode !== "export" ? walls : undefined);
  const agents = agentsOf(config, env);
  if (job === "audit") {
    const notices = [...backlog.notices, ...infos(unenforced(agents.reviewer, limitsOf(config)))];
    return { kind: job, ...(await loadAuditors(agents)), backlog, notices };
  }

  const checks = completeChecks(repository, detected.checks);
  const named = (config.protect ?? []).map((pattern) => asGlob(repository, pattern));
  const [prompts, usedByChecks] = await together(
    Promise.all(promptNameSchema.options.map(async (name) => [name, await readPrompt(name)])),
    filesOfChecks(repository, checks),
  );
  return {
    kind: job,
    agents,
    backlog,
    prompts: Object.fromEntries(prompts),
    checks,
    protect: [...new Set([PROJECT_FILE, ...usedByChecks, ...named])],
    access: {
      ...runAccess(config, backlog.source, images.agent.hosts, env),
      pull: walls.pull && pullTargetSchema.parse(walls.pull.spec),
    },
    notices: [
      ...backlog.notices,
      checksNotice(checks, config),
      ...loopNotices(request, config),
      ...(walls.pull?.notices ?? []),
    ],
  };
}

async function loadAuditors(agents: Agents): Promise<Auditors> {
  const angles = AUDIT_ANGLES.map(async (name) => ({ name, prompt: await readPrompt(`audit/${name}`) }));
  return { agents, angles: await Promise.all(angles), commonPrompt: await readPrompt("audit/common") };
}

function readPrompt(name: string): Promise<string> {
  return readFile(assetPath(`assets/prompts/${name}.md`), "utf8");
}

function checksNotice(checks: Check[], config: Config): Progress {
  const names = checks.map(({ name }) => name).join(", ");
  if (names) return { type: "info", text: `checks${config.checks ? "" : " (detected)"}: ${names}` };
  const text =
    "there are no checks, so a task without a Verify command is done on the agent's word. Add `checks:` to sandbox.yaml";
  return { type: "warning", text };
}

function loopNotices({ flags, env }: UpRequest, config: Config): Progress[] {
  const { agent, reviewer, fallback, escalate } = agentsOf(config);
  const limits = limitsOf(config);
  const loose =
    unenforced(agent, limits) ?? (agentNamed(reviewer.kind).provider ? unenforced(reviewer, limits) : undefined);
  const notices = infos(
    modelNotice(agent, env),
    escalate && `model for a task's last attempt: ${escalate}`,
    fallback &&
      `fallback at a usage limit: ${[agentNamed(fallback.kind).title, fallback.model].filter(Boolean).join(", ")}`,
    agent.kind === "command" && (config.agent?.fallback || config.agent?.escalate)
      ? "agent.fallback and agent.escalate cannot apply to a command"
      : undefined,
    ...new Set([loose, fallback && unenforced(fallback, limits)]),
  );
  if (flags.mount && asksToWatch(flags)) {
    const text = "with --mount, a commit of yours on this branch ends the watch: leave new tasks uncommitted";
    notices.push({ type: "warning", text });
  }
  return notices;
}

function infos(...texts: (string | undefined)[]): Progress[] {
  return texts.flatMap((text) => (text ? { type: "info", text } : []));
}
