import { readFile } from "node:fs/promises";
import { assetPath } from "../../assets.js";
import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { agentsOf, limitsOf, modelNotice, unenforced } from "../../config/agents.js";
import { asGlob, completeChecks } from "../../config/checks.js";
import { asksToWatch } from "../../config/flags.js";
import { PROJECT_FILE } from "../../config/load.js";
import { filesOfChecks } from "../../config/protect.js";
import type { CheckConfig } from "../../config/schema.js";
import { usesSubscription } from "../../config/walls/models.js";
import { describeTask, joinSections, section } from "../../run/prompt.js";
import {
  type AuditSpec,
  type Check,
  isTrackerSource,
  type LoopSpec,
  promptNameSchema,
  sourceLabel,
} from "../../wire/spec.js";
import { checkOnly, type PlannedSource } from "../load/backlog.js";
import type { Inputs } from "../load/files.js";
import type { PlanRequest } from "./plan.js";

const WATCH_INTERVAL_MS = 60_000;
const AUDIT_ANGLES = ["data-model", "integration-points", "consumers", "tests"];

export type PlannedWork = { work: LoopSpec | AuditSpec; notices: Progress[] };

function readPrompt(name: string): Promise<string> {
  return readFile(assetPath(`assets/prompts/${name}.md`), "utf8");
}

export async function planLoop(
  request: PlanRequest,
  inputs: Inputs,
  planned: PlannedSource,
  wanted: CheckConfig[],
): Promise<PlannedWork> {
  const { repository, config, flags } = request;
  const { agent, reviewer, confirm } = agentsOf(config);
  const limits = limitsOf(config);
  const checks = completeChecks(repository, wanted);
  const named = (config.protect ?? []).map((pattern) => asGlob(repository, pattern));
  const isUnordered = isTrackerSource(planned.source) || inputs.backlog?.parsed.kind === "tickets";
  const prompts = await Promise.all(promptNameSchema.options.map(async (name) => [name, await readPrompt(name)]));

  const work: LoopSpec = {
    job: "loop",
    source: planned.source,
    policy: {
      limits,
      only: checkOnly(flags.only ?? [], planned),
      pick: config.pick ?? (isUnordered && agent.kind !== "command" ? "agent" : "order"),
      reviewEvery: config.review?.every,
      watch: watchInterval(request, planned),
      onRed: config.onRed,
    },
    prompts: { ...Object.fromEntries(prompts), ...(inputs.prompt && { work: inputs.prompt }) },
    retry: flags.retry,
    agent,
    reviewer,
    reviewEach: config.review?.each ?? false,
    confirm,
    specification: inputs.specification,
    checks,
    protect: [...new Set([PROJECT_FILE, ...(await filesOfChecks(repository, checks)), ...named])],
  };
  const loose = unenforced(agent, limits) ?? (reviewer.kind === "codex" && unenforced(reviewer, limits));
  const notices = [checksNotice(checks, config.checks === undefined)];
  const model = modelNotice(agent, usesSubscription(request.env));
  if (model) notices.push({ type: "info", text: model });
  if (loose) notices.push({ type: "info", text: loose });
  if (flags.mount && asksToWatch(flags)) {
    const text = "with --mount, a commit of yours on this branch ends the watch: leave new tasks uncommitted";
    notices.push({ type: "warning", text });
  }
  return { work, notices };
}

function watchInterval({ config, flags }: PlanRequest, { reading }: PlannedSource): number | undefined {
  if (!asksToWatch(flags)) return undefined;
  if (reading?.openEnded) {
    throw new UsageError("--watch needs a backlog that can get new tasks, and a goal or a prompt cannot");
  }
  return config.watch?.interval ?? WATCH_INTERVAL_MS;
}

function checksNotice(checks: Check[], isDetected: boolean): Progress {
  if (checks.length > 0) {
    return {
      type: "info",
      text: `checks${isDetected ? " (detected)" : ""}: ${checks.map(({ name }) => name).join(", ")}`,
    };
  }
  const text =
    "there are no checks, so a task without a Verify command is done on the agent's word. Add `checks:` to sandbox.yaml";
  return { type: "warning", text };
}

export async function planAudit({ config }: PlanRequest, inputs: Inputs, planned: PlannedSource): Promise<PlannedWork> {
  const { source, reading } = planned;
  const tasks = [...(reading?.tasks.values() ?? [])].map((task) =>
    describeTask({ id: task.id, title: `${task.title} (${task.status})` }, task.body),
  );
  const backlog = section(
    `The backlog (${sourceLabel(source)})`,
    joinSections(reading?.context, ...tasks).trim() || "It is empty.",
  );
  const specification = section(`The specification (${config.spec})`, inputs.specification);
  const common = await readPrompt("audit/common");
  const angles = await Promise.all(
    AUDIT_ANGLES.map(async (name) => {
      const angle = section("Your angle", await readPrompt(`audit/${name}`));
      return { name, prompt: joinSections(common, angle, specification, backlog) };
    }),
  );
  const { reviewer } = agentsOf(config);
  const limits = limitsOf(config);
  const loose = unenforced(reviewer, limits);
  return { work: { job: "audit", reviewer, limits, angles }, notices: loose ? [{ type: "info", text: loose }] : [] };
}
