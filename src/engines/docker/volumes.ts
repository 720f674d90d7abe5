import { checkFormat, type Sandbox } from "../../controller/sandbox/sandbox.js";
import { AGENT_HOME, DATA, HANDOVER, STATE, WORKSPACE } from "../../wire/paths.js";
import type { Mount } from "./client/containers.js";
import { createVolume, listVolumes, type Volume } from "./client/volumes.js";
import { type Identity, LABEL, type Part, partLabels, partName, sandboxLabels } from "./labels.js";

const AGENT_VOLUMES: [Part, string][] = [
  ["workspace", WORKSPACE],
  ["home", AGENT_HOME],
  ["data", DATA],
  ["state", STATE],
];
const VOLUMES: Part[] = [...AGENT_VOLUMES.map(([part]) => part), "proxy-keys", "proxy-log"];

/** They name an image that can read them, for when the agent's container is gone. */
export async function ensureVolumes(sandbox: Sandbox, image: string, tree?: string): Promise<void> {
  const { engine, identity, repository } = sandbox;
  const parts: Part[] = tree ? [...VOLUMES, "handover"] : VOLUMES;
  const labels = { [LABEL.image]: image, [LABEL.path]: repository.root, ...(tree && { [LABEL.mount]: tree }) };
  await Promise.all(
    parts.map((part) => createVolume(engine, partName(identity, part), { ...partLabels(identity, part), ...labels })),
  );
}

/** The agent's volumes, or undefined unless all of them exist. Mounting a missing one would make it, with no labels. */
export async function findAgentVolumes({ engine, identity }: Sandbox): Promise<Volume[] | undefined> {
  const all = await listVolumes(engine, sandboxLabels(identity));
  for (const { labels } of all) checkFormat(labels);
  const found = AGENT_VOLUMES.flatMap(([part]) => all.filter(({ name }) => name === partName(identity, part)));
  return found.length === AGENT_VOLUMES.length ? found : undefined;
}

/** Over a mounted `tree`, the workspace's volume holds only the sandbox's .git, and hides the user's. */
export function agentMounts(identity: Identity, tree?: string): Mount[] {
  const volumes = AGENT_VOLUMES.map(
    ([part, Target]): Mount => ({ Type: "volume", Source: partName(identity, part), Target }),
  );
  if (!tree) return volumes;
  return [
    ...volumes.filter(({ Target }) => Target !== WORKSPACE),
    { Type: "bind", Source: tree, Target: WORKSPACE },
    volumeMount(identity, "workspace", `${WORKSPACE}/.git`),
    { ...volumeMount(identity, "handover", HANDOVER), ReadOnly: true },
  ];
}

/** A volume that takes nothing from the image. */
export function volumeMount(identity: Identity, part: Part, Target: string): Mount {
  return { Type: "volume", Source: partName(identity, part), Target, VolumeOptions: { NoCopy: true } };
}
