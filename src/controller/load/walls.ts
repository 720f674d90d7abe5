import { SandboxError, UsageError } from "../../base/errors.js";
import { agentsOf } from "../../config/agents.js";
import { findTracker, parseTasks } from "../../config/backlog-tracker.js";
import type { Config } from "../../config/load.js";
import { isVouchedFor } from "../../config/provider.js";
import { caFiles } from "../../config/trust.js";
import { modelContributions } from "../../config/walls/models.js";
import { resolveWalls, type Walls } from "../../config/walls/resolve.js";
import { ENGINE_HOST } from "../../egress/host.js";
import type { EgressPolicy, Grant } from "../../egress/policy.js";
import { type RunAccess, type SourceSpec, trackerLabel, trackerOf } from "../../wire/spec.js";
import { findNpmRegistry } from "./npm-registry.js";
import { type LoadedPull, loadPull, runningPull } from "./pull-request.js";
import { needsModel, type UpRequest } from "./request.js";

/** The real credentials, the webhooks' URLs and the login of the user's proxy. They travel apart from the plan. */
export type Secrets = Pick<Walls, "policy" | "webhooks" | "build">;

/** The rest of the walls, which may be printed and stored. */
export type WallSettings = Omit<Walls, keyof Secrets> & {
  reachesEngineHost: boolean;
  npmRegistry: string | undefined;
  pull: LoadedPull | undefined;
};

type Needs = { layerHosts: string[]; isApproved: boolean; running: RunAccess | undefined };

/** Finds the credentials and all that the proxy lets through. Until it is approved, the project names no variable. */
export async function loadWalls(
  request: UpRequest,
  config: Config,
  { layerHosts, isApproved, running }: Needs,
): Promise<{ walls: WallSettings; secrets: Secrets }> {
  const { repository, job, mode, env } = request;
  const trusted = isApproved ? config : config.user;
  const projectCas = (await caFiles(repository, config.project)).map(({ path }) => path);
  const tasks = parseTasks(config.tasks);
  const from = running ? running.tracker?.from : isApproved && tasks.from === "tracker" ? tasks.name : undefined;
  const tracker = from && (await findTracker(from, repository, config, env));
  if (running?.tracker && trackerLabel(running.tracker) !== (tracker && trackerLabel(tracker))) {
    throw new UsageError(
      `the run works on the issues of ${trackerLabel(running.tracker)}, which is no longer this project's repository`,
    );
  }
  if (running?.agents.some((agent) => !isVouchedFor(agent, trusted))) {
    throw new UsageError("the run uses a provider's URL that the config no longer names", {
      remedy: "Put it back as it was, or stop the run.",
    });
  }
  const access = trusted.github?.access ?? (from === "github" ? "read" : "none");
  const github = access === "none" ? undefined : { access, ...(await findTracker("github", repository, config, env)) };
  const pull = isApproved ? await loadPull(request, config) : undefined;
  const { policy, webhooks, build, ...settings } = await resolveWalls({
    network: { ...config.network, ca: [...(config.user.network?.ca ?? []), ...projectCas] },
    secrets: trusted.secrets,
    notify: mode === "export" || (job !== "loop" && job !== "setup") ? [] : trusted.notify,
    tracker,
    github,
    pull: running ? await runningPull(request, config, running) : pull?.spec,
    agents: running?.agents ?? agentsOf(config).all.filter((agent) => isVouchedFor(agent, trusted)),
    layerHosts: [...new Set([...(running?.layerHosts ?? []), ...layerHosts])],
    npmRegistry: await findNpmRegistry(env),
    needCredential: running !== undefined || (needsModel(job) && mode !== "dry-run"),
    env,
  });
  const targets = [policy.parent, ...policy.grants, ...(policy.webhooks ?? [])];
  const reachesEngineHost = targets.some((target) => target?.host === ENGINE_HOST);
  return {
    walls: { ...settings, reachesEngineHost, npmRegistry: build.npmRegistry, pull },
    secrets: { policy, webhooks, build },
  };
}

function credentialsIn(grants: Grant[]): string[] {
  return [...new Set(grants.flatMap(({ host, credential }) => (credential ? `${host} ${credential.header}` : [])))];
}

/** What a run needs of the proxy. The runner keeps it for a later `up` that joins the run. */
export function runAccess(config: Config, source: SourceSpec, layerHosts: string[], env: NodeJS.ProcessEnv): RunAccess {
  const agents = agentsOf(config).all.map(({ kind, provider }) => (provider ? { kind, provider } : kind));
  const models = modelContributions(agents, env, false);
  return {
    agents,
    tracker: trackerOf(source),
    layerHosts,
    credentials: credentialsIn(models.flatMap(({ grants }) => grants ?? [])),
    variables: [...new Set(models.flatMap(({ variables }) => variables ?? []))],
  };
}

/** Throws if this policy would leave the run without a model credential of the kind that it started with. */
export function checkCredentials(access: RunAccess, policy: EgressPolicy): void {
  const planned = credentialsIn(policy.grants);
  if (access.credentials.every((credential) => planned.includes(credential))) return;
  throw new SandboxError("this shell would reach the model in another way than the run does, or not at all", {
    remedy: `Set the model's variables as they were when it started: ${access.variables.join(", ")}`,
  });
}
