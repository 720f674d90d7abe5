import { lstat } from "node:fs/promises";
import { join } from "node:path";
import type { Mount } from "../../../engines/docker/client/containers.js";
import { listVolumes } from "../../../engines/docker/client/volumes.js";
import { LABEL, sandboxLabels } from "../../../engines/docker/labels.js";
import { WORKSPACE } from "../../../wire/paths.js";
import type { Sandbox } from "../sandbox.js";

/** The sandbox's own checkouts, which may hold work. Where the user has removed a folder, the engine is not to make it. */
export async function submoduleMounts({ engine, identity }: Sandbox, tree: string): Promise<Mount[]> {
  const mounts: Mount[] = [];
  for (const { name, labels } of await listVolumes(engine, sandboxLabels(identity))) {
    const path = labels[LABEL.submodule];
    if (path === undefined) continue;
    const [place] = await Promise.allSettled([lstat(join(tree, path))]);
    if (place.status === "rejected" || !place.value.isDirectory()) continue;
    mounts.push({ Type: "volume", Source: name, Target: `${WORKSPACE}/${path}`, VolumeOptions: { NoCopy: true } });
  }
  return mounts;
}
