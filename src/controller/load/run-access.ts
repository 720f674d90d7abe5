import { SandboxError } from "../../base/errors.js";
import { agentsOf } from "../../config/agents.js";
import type { Config } from "../../config/load.js";
import { modelContributions } from "../../config/walls/models.js";
import type { EgressPolicy, Grant } from "../../egress/policy.js";
import { type RunAccess, type SourceSpec, trackerOf } from "../../wire/spec.js";

function credentialsIn(grants: Grant[]): string[] {
  return [...new Set(grants.flatMap(({ host, credential }) => (credential ? `${host} ${credential.header}` : [])))];
}

/** What a run needs of the proxy. The runner keeps it for a later `up` that joins the run. */
export function runAccess(config: Config, source: SourceSpec, layerHosts: string[], env: NodeJS.ProcessEnv): RunAccess {
  const { agent, reviewer } = agentsOf(config);
  const agents = [agent.kind, reviewer.kind];
  const models = modelContributions(agents, env, false);
  return {
    agents,
    tracker: trackerOf(source),
    layerHosts,
    credentials: credentialsIn(models.flatMap(({ grants }) => grants ?? [])),
    variables: models.flatMap(({ env }) => Object.keys(env ?? {})),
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
