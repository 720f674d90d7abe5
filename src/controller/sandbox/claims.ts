import { createHash } from "node:crypto";
import { copyIn } from "../../engines/docker/client/archive.js";
import { ignoreStatus } from "../../engines/docker/client/connection.js";
import { listContainers, type Mount } from "../../engines/docker/client/containers.js";
import { listVolumes } from "../../engines/docker/client/volumes.js";
import { type Identity, LABEL } from "../../engines/docker/labels.js";
import { sharedMount } from "../../engines/docker/shared-volumes.js";
import { isInHead } from "../../git/merge/contained.js";
import { CLAIMS } from "../../wire/paths.js";
import type { Neighbours } from "../../wire/spec.js";
import { branchOf, type Sandbox } from "./sandbox.js";

export function claimsMount(identity: Identity): Mount {
  return sharedMount(identity, "claims", CLAIMS);
}

export async function neighboursOf({ engine, identity }: Sandbox): Promise<Neighbours> {
  const volumes = await listVolumes(engine, { [LABEL.repository]: identity.repository, [LABEL.part]: "state" });
  const existing = volumes.flatMap(({ labels }) => labels[LABEL.name] ?? []);
  return { name: identity.name, existing, place: placeOf({ engine, identity }) };
}

export function placeOf({ engine, identity }: Pick<Sandbox, "engine" | "identity">): string {
  return createHash("sha256").update(`${identity.repository} ${engine.address}`).digest("hex").slice(0, 8);
}

/**
 * Tells the other sandboxes that this one is gone, through any container of theirs. Where none has one, none has a
 * run going on, and the next to start sees for itself.
 */
export async function releaseClaims({ engine, identity, repository }: Sandbox): Promise<void> {
  const others = await listContainers(engine, { [LABEL.repository]: identity.repository, [LABEL.part]: "agent" });
  if (others.length === 0) return;
  const isMerged = await isInHead(repository, `refs/heads/${branchOf(identity)}`);
  const note = { name: `${isMerged ? "merged" : "removed"}.${identity.name}`, content: "", mode: 0o600 };
  for (const { id } of others.sort((a, b) => Number(b.running) - Number(a.running))) {
    // It may be in the middle of its own removal.
    if (
      await ignoreStatus(
        [404, 409, 500],
        copyIn(engine, id, CLAIMS, [note]).then(() => true),
      )
    )
      return;
  }
}
