import type { Sandbox } from "../../controller/sandbox/sandbox.js";
import { CACHE } from "../../wire/paths.js";
import { ignoreStatus } from "./client/connection.js";
import type { Mount } from "./client/containers.js";
import { listVolumes, removeVolume } from "./client/volumes.js";
import { FORMAT, type Identity, LABEL } from "./labels.js";

// The volumes that a repository's sandboxes share: their runners keep downloads in one, and claim tasks in the other.

const SHARED = ["cache", "claims"] as const;
type Shared = (typeof SHARED)[number];

function sharedName({ repository }: Identity, part: Shared): string {
  return `sandbox_${repository}_${part}`;
}

/** The engine makes the volume, with these labels, for the first container that mounts it. */
export function sharedMount(identity: Identity, part: Shared, Target: string): Mount {
  const Labels = { [LABEL.repository]: identity.repository, [LABEL.format]: FORMAT, [LABEL.part]: part };
  return { Type: "volume", Source: sharedName(identity, part), Target, VolumeOptions: { NoCopy: true, Labels } };
}

export function cacheMount(identity: Identity): Mount {
  return sharedMount(identity, "cache", CACHE);
}

/** They go with the repository's last sandbox. */
export async function removeUnusedCache({ engine, identity }: Sandbox): Promise<void> {
  const volumes = await listVolumes(engine, { [LABEL.repository]: identity.repository });
  if (volumes.some(({ labels }) => LABEL.name in labels)) return;
  // A sandbox that was made just now may have them in use.
  await Promise.all(SHARED.map((part) => ignoreStatus([409], removeVolume(engine, sharedName(identity, part)))));
}
