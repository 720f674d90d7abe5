import { basename } from "node:path/posix";
import * as z from "zod";
import { SandboxError } from "../../base/errors.js";
import { modelParts } from "../../config/walls/models.js";
import { repositorySchema } from "../../config/walls/schema.js";
import type { Grant } from "../../egress/policy.js";
import { copyIn } from "../../engines/docker/client/archive.js";
import { partName } from "../../engines/docker/labels.js";
import { readStateFile } from "../../engines/docker/reader.js";
import { agentSpecSchema } from "../../wire/agent.js";
import { STATE } from "../../wire/paths.js";
import type { Plan } from "../plan/plan.js";
import { parseStored } from "./agent/runner.js";
import type { Sandbox } from "./sandbox.js";

const ACCESS_FILE = `${STATE}/access.json`;

const accessSchema = z.object({
  v: z.literal(1),
  agents: z.array(agentSpecSchema.shape.kind),
  /** The repository whose issues are the backlog. */
  github: repositorySchema.optional(),
  layerHosts: z.array(z.string()),
  /** The host and header of each model credential, and the variables that they came from. Never a value. */
  credentials: z.array(z.string()),
  variables: z.array(z.string()),
});

/** What a run needs of the proxy, whatever the config and the flags say by now. */
export type RunAccess = z.infer<typeof accessSchema>;

function credentialsIn(grants: Grant[]): string[] {
  return [...new Set(grants.flatMap(({ host, credential }) => (credential ? `${host} ${credential.header}` : [])))];
}

/** Call it before the plan's run starts. */
export async function recordAccess({ engine, identity }: Sandbox, plan: Plan): Promise<void> {
  const { work } = plan.spec;
  if (work.job !== "loop") return;
  const agents = [work.agent.kind, work.reviewer.kind];
  const models = modelParts(agents, engine.env, false);
  const access: RunAccess = {
    v: 1,
    agents,
    github: work.source.from === "github" ? work.source.repository : undefined,
    layerHosts: plan.images.agent.hosts,
    credentials: credentialsIn(models.flatMap(({ grants }) => grants ?? [])),
    variables: models.flatMap(({ env }) => Object.keys(env ?? {})),
  };
  const file = { name: basename(ACCESS_FILE), content: JSON.stringify(access), mode: 0o600 };
  await copyIn(engine, partName(identity, "agent"), STATE, [file]);
}

/** Undefined where an earlier release started the run. */
export async function readAccess(sandbox: Sandbox): Promise<RunAccess | undefined> {
  const text = await readStateFile(sandbox, ACCESS_FILE);
  return text === undefined ? undefined : parseStored(text, accessSchema, "what the run needs of the proxy");
}

/** Throws if these walls would leave the run without a model credential of the kind that it started with. */
export function checkCredentials(access: RunAccess, { walls }: Plan): void {
  const planned = credentialsIn(walls.policy.grants);
  if (access.credentials.every((credential) => planned.includes(credential))) return;
  throw new SandboxError("this shell would reach the model in another way than the run does, or not at all", {
    remedy: `Set the model's variables as they were when it started: ${access.variables.join(", ")}`,
  });
}
