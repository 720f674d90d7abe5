import { SandboxError } from "../../base/errors.js";
import { modelParts } from "../../config/walls/models.js";
import type { Grant } from "../../egress/policy.js";
import { type RunAccess, trackerOf } from "../../wire/spec.js";
import type { Plan } from "../plan/plan.js";

function credentialsIn(grants: Grant[]): string[] {
  return [...new Set(grants.flatMap(({ host, credential }) => (credential ? `${host} ${credential.header}` : [])))];
}

/** What the plan's run needs of the proxy. The runner keeps it for a later `up` that joins the run. */
export function runAccess(plan: Plan, env: NodeJS.ProcessEnv): RunAccess | undefined {
  const { work } = plan.spec;
  if (work.job !== "loop") return undefined;
  const agents = [work.agent.kind, work.reviewer.kind];
  const models = modelParts(agents, env, false);
  return {
    agents,
    tracker: trackerOf(work.source),
    layerHosts: plan.images.agent.hosts,
    credentials: credentialsIn(models.flatMap(({ grants }) => grants ?? [])),
    variables: models.flatMap(({ env }) => Object.keys(env ?? {})),
  };
}

/** Throws if these walls would leave the run without a model credential of the kind that it started with. */
export function checkCredentials(access: RunAccess, { walls }: Plan): void {
  const planned = credentialsIn(walls.policy.grants);
  if (access.credentials.every((credential) => planned.includes(credential))) return;
  throw new SandboxError("this shell would reach the model in another way than the run does, or not at all", {
    remedy: `Set the model's variables as they were when it started: ${access.variables.join(", ")}`,
  });
}
