import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { agentsOf } from "../../config/agents.js";
import { findTrackerRepository, parseTasks } from "../../config/backlog-tracker.js";
import { type Detected, detectProject, withDetected } from "../../config/detect/index.js";
import { type FoundExtensions, findExtensions } from "../../config/extensions.js";
import { type Flags, withFlags } from "../../config/flags.js";
import type { Config } from "../../config/load.js";
import { isOwnLayer, readOwnLayer } from "../../config/own-layers.js";
import { timeZone } from "../../config/time-zone.js";
import { detectToolchain } from "../../config/toolchain/index.js";
import { languageNotices } from "../../config/toolchain/languages.js";
import { caFiles, linesToApprove } from "../../config/trust.js";
import { resolveWalls, type Walls } from "../../config/walls/resolve.js";
import type { Identity } from "../../engines/spec.js";
import { workspaceGitConfig } from "../../git/git-config.js";
import { headCommit } from "../../git/pack.js";
import { partialCloneWarning } from "../../git/partial-clone.js";
import type { Repository } from "../../git/repository.js";
import {
  type AgentImagePlan,
  fromRepository,
  type ImagePlan,
  planAgentImage,
  planProxyImage,
} from "../../image/plan.js";
import { loadTemplate } from "../../image/templates.js";
import type { BacklogContent } from "../../run/prompt.js";
import type { AgentEnvironment, RunAccess, RunSpec, SourceSpec } from "../../wire/spec.js";
import { planSource } from "../load/backlog.js";
import { type Inputs, readInputs } from "../load/files.js";
import { type Approve, requireApproval, unapproved } from "../store/approvals.js";
import { planAudit, planLoop } from "./work.js";

export { type Flags, resolveFlagPaths } from "../../config/flags.js";

export type PlanRequest = {
  repository: Repository;
  name: string;
  config: Config;
  flags: Flags;
  env: NodeJS.ProcessEnv;
  approve: Approve;
  /** The sandbox will run without this machine, whose credentials are not to be tried. */
  isElsewhere?: boolean;
  /** What the run that is going on needs. The walls keep that, whatever the config says by now. */
  running?: RunAccess | undefined;
};

export type Plan = {
  identity: Identity;
  repository: Repository;
  template: string;
  images: { agent: AgentImagePlan; proxy: ImagePlan };
  /** Where the images are pulled from and pushed to. */
  imageRepository?: string;
  walls: Walls;
  /** `memory` is in bytes. What is missing is sized from the engine. */
  resources: { memory?: number; cpus?: number; pids?: number };
  runtime?: string;
  /** Host names that lead to the agent's own container, where the project expects its databases. */
  localHosts: string[];
  /** Whether the user wrote the `setup` commands, which may then do anything. */
  hasOwnSetup: boolean;
  withChanges: boolean;
  mount: boolean;
  extensions: FoundExtensions;
  /** Its `cas` lack the proxy's, which is made later. */
  surroundings: AgentEnvironment;
  spec: Omit<RunSpec, "runnerToken" | "notify">;
  source?: SourceSpec;
  /** The backlog as this machine sees it. Missing with --no-loop, and where the tracker was not asked. */
  reading?: BacklogContent;
  notices: Progress[];
};

/** Decides all that a sandbox and its next run will be, without Docker. */
export async function makePlan(given: PlanRequest): Promise<Plan> {
  const stated = withFlags(given.config, given.flags);
  const detected = await detectProject(given.repository, stated, given.flags);
  const request = { ...given, config: withDetected(stated, detected) };
  const { repository, name, config, flags, env } = request;
  await headCommit(repository);
  checkPromptAlone(request);
  const [inputs, { template, images, reach, notices }] = await Promise.all([
    readInputs(repository, config, flags, env),
    planImages(request, detected),
  ]);

  // Up to here only the repository was read. The user's variables and the network wait for their approval.
  const pending = await settleTrust(request, inputs, reach);
  const walls = await planWalls(request, images.agent.hosts, pending.length === 0);
  const planned =
    flags.loop === false
      ? undefined
      : await planSource(request, inputs, pending.length || given.isElsewhere ? undefined : walls);
  const job =
    planned && (await (flags.audit === undefined ? planLoop : planAudit)(request, inputs, planned, detected.checks));

  const overridden = Object.keys(config.env ?? {}).filter((variable) => Object.hasOwn(walls.agentEnv, variable));
  const partial = await partialCloneWarning(repository);
  const warnings = [
    ...(partial ? [partial] : []),
    ...pending.map((line) => `sandbox.yaml needs your approval (or --trust) to ${line}`),
    ...overridden.map((variable) => `env.${variable} is left out: the sandbox sets that variable itself`),
  ].map((text): Progress => ({ type: "warning", text }));
  return {
    identity: { repository: repository.id, name },
    repository,
    template,
    images,
    imageRepository: config.image?.repository,
    walls,
    resources: config.resources ?? {},
    runtime: config.runtime,
    localHosts: detected.localHosts,
    hasOwnSetup: Boolean(stated.setup?.length),
    mount: flags.mount === true,
    withChanges: flags.withChanges === true,
    extensions: await findExtensions(env, config.agent?.extensions !== false),
    surroundings: {
      env: { TZ: await timeZone(env), ...images.agent.env, ...config.env, ...walls.agentEnv },
      cas: walls.cas,
      gitConfig: [...(await workspaceGitConfig(repository, env)), ...walls.gitConfig],
    },
    spec: {
      steps: images.agent.steps,
      cacheKey: JSON.stringify([images.agent.tag, config.env, walls.build.npmRegistry]),
      setup: config.setup ?? [],
      carry: inputs.carry,
      work: job?.work ?? { job: "setup" },
    },
    source: planned?.source,
    reading: planned?.reading,
    notices: [
      ...notices,
      ...[detected, planned, job, inputs, walls].flatMap((part) => part?.notices ?? []),
      ...warnings,
    ],
  };
}

function checkPromptAlone({ config, flags }: PlanRequest): void {
  if (config.tasks !== "none" || flags.loop === false) return;
  if (flags.audit !== undefined) throw new UsageError("an audit needs a backlog, and `tasks` is none");
  if (config.prompt === undefined) {
    throw new UsageError("`tasks: none` needs a prompt", {
      remedy: "Name its file with --prompt, or `prompt:` in sandbox.yaml.",
    });
  }
}

async function planImages({ repository, config }: PlanRequest, { template, because }: Detected) {
  const { agent: worker, reviewer } = agentsOf(config);
  const named = await Promise.all(
    (config.layers ?? []).map(async (name) =>
      isOwnLayer(name) ? readOwnLayer(repository, name) : { layer: name, reach: [], files: [] },
    ),
  );
  const layers = [
    ...named.map(({ layer }) => layer),
    ...([worker.kind, reviewer.kind].includes("codex") ? ["codex"] : []),
  ];
  const { toolchain, notices: toolNotices } = await detectToolchain(repository, config.versions);
  const [agent, proxy] = await Promise.all([
    planAgentImage({ template, layers, packages: config.packages ?? [], versions: config.versions, toolchain }),
    planProxyImage(),
  ]);
  const notice: Progress = { type: "info", text: `template: ${agent.title}${because && ` (${because})`}` };
  const source = config.image?.repository;
  const images = { agent: fromRepository(agent, source), proxy: fromRepository(proxy, source) };
  const reach = { lines: named.flatMap(({ reach }) => reach), files: named.flatMap(({ files }) => files) };
  const layerNames = [...(await loadTemplate(template)).layers, ...(config.layers ?? [])];
  const pinNotices = await languageNotices(repository, layerNames, config);
  return { template, images, reach, notices: [notice, ...toolNotices, ...pinNotices] };
}

/** The lines that are still not approved, which only a dry run can go on with. */
async function settleTrust(
  { repository, config, flags, env, approve }: PlanRequest,
  inputs: Inputs,
  build: { lines: string[]; files: string[] },
): Promise<string[]> {
  const chosen = [...inputs.chosen, ...build.files.map((real) => ({ real, shown: real }))];
  const lines = await linesToApprove(repository, config, chosen, env, build.lines);
  if (flags.dryRun) return flags.trust ? [] : unapproved(repository, lines);
  await requireApproval(repository, lines, approve);
  return [];
}

async function planWalls(request: PlanRequest, layerHosts: string[], isApproved: boolean) {
  const { repository, config, flags, env, running } = request;
  const { agent, reviewer } = agentsOf(config);
  const projectCas = (await caFiles(repository, config.project)).map(({ path }) => path);
  const tasks = parseTasks(config.tasks);
  const from = running ? running.tracker?.from : isApproved && tasks.from === "tracker" ? tasks.name : undefined;
  const tracker = from && { from, repository: await findTrackerRepository(from, repository, config, env) };
  if (running?.tracker && running.tracker.repository !== tracker?.repository) {
    throw new UsageError(
      `the run works on the issues of ${running.tracker.repository}, which is no longer this project's repository`,
    );
  }
  const access = (isApproved ? config : config.user).github?.access ?? (from === "github" ? "read" : "none");
  return resolveWalls({
    network: { ...config.network, ca: [...(config.user.network?.ca ?? []), ...projectCas] },
    secrets: (isApproved ? config : config.user).secrets,
    notify: request.isElsewhere || flags.audit !== undefined ? [] : (isApproved ? config : config.user).notify,
    tracker,
    github:
      access === "none"
        ? undefined
        : { access, repository: await findTrackerRepository("github", repository, config, env) },
    agents: running?.agents ?? [agent.kind, reviewer.kind],
    layerHosts: [...new Set([...(running?.layerHosts ?? []), ...layerHosts])],
    needCredential: running !== undefined || (flags.loop !== false && !flags.dryRun),
    env,
  });
}
