import { CACHE, CLAIMS } from "../../wire/paths.js";
import { type Identity, type Mount, type SandboxSpec, WORK_ROLES } from "../spec.js";
import { type DockerClient, ignoreStatus, type Labels } from "./client/connection.js";
import { createVolume, listVolumes, removeVolume } from "./client/volumes.js";
import { FORMAT, LABEL, partLabels, partName } from "./labels.js";

/** A repository's sandboxes share these: their runners keep downloads in one, and claim tasks in the other. */
const SHARED = { cache: CACHE, claims: CLAIMS };

export const SHARED_MOUNTS: Mount[] = Object.entries(SHARED).map(([volume, path]) => ({
  volume,
  path,
  startsEmpty: true,
}));

export function volumeNamed(id: Identity, role: string): { name: string; labels: Labels } {
  if (!Object.hasOwn(SHARED, role)) return { name: partName(id, role), labels: partLabels(id, role) };
  const labels = { [LABEL.repository]: id.repository, [LABEL.format]: FORMAT, [LABEL.part]: role };
  return { name: `sandbox_${id.repository}_${role}`, labels };
}

/** Volumes are made first and removed last, so they say which sandboxes exist. They name an image that can read them. */
export async function ensureVolumes(
  client: DockerClient,
  { identity, projectPath, agent, tree }: SandboxSpec,
): Promise<void> {
  const roles = [...WORK_ROLES, "proxy-keys", "proxy-log", ...(tree ? ["handover"] : [])];
  const labels = { [LABEL.image]: agent.image, [LABEL.path]: projectPath, ...(tree && { [LABEL.mount]: tree.path }) };
  await Promise.all(
    roles.map((role) => createVolume(client, partName(identity, role), { ...partLabels(identity, role), ...labels })),
  );
}

/** The shared volumes go with the repository's last sandbox. */
export async function removeSharedVolumes(client: DockerClient, id: Identity): Promise<void> {
  const volumes = await listVolumes(client, { [LABEL.repository]: id.repository });
  if (volumes.some(({ labels }) => LABEL.name in labels)) return;
  // A sandbox that was made just now may have them in use.
  await Promise.all(
    Object.keys(SHARED).map((role) => ignoreStatus([409], removeVolume(client, volumeNamed(id, role).name))),
  );
}
