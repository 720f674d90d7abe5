import { groupBy } from "../../base/collections.js";
import type { Observed } from "../engine.js";
import type { DockerClient } from "./client/connection.js";
import { listContainers } from "./client/containers.js";
import { listVolumes } from "./client/volumes.js";
import { FORMAT, LABEL, partName } from "./labels.js";

/** It takes two requests, however many sandboxes there are. */
export async function observeSandboxes(client: DockerClient, repository: string | undefined): Promise<Observed[]> {
  const scope = { [LABEL.repository]: repository, [LABEL.name]: undefined };
  const [volumes, containers] = await Promise.all([listVolumes(client, scope), listContainers(client, scope)]);
  const byName = new Map(containers.map((container) => [container.name, container]));
  const groups = groupBy(volumes, ({ labels }) => `${labels[LABEL.repository]} ${labels[LABEL.name]}`);
  const observed = [...groups.values()].flatMap((volumes): Observed | [] => {
    const label = (name: string) => volumes.map(({ labels }) => labels[name]).find(Boolean);
    const identity = { repository: label(LABEL.repository) ?? "", name: label(LABEL.name) ?? "" };
    if (!identity.repository || !identity.name) return [];
    const created = Math.min(...volumes.map((volume) => volume.created));
    const agent = byName.get(partName(identity, "agent"));
    return {
      identity,
      isForeign: volumes.some(({ labels }) => labels[LABEL.format] !== FORMAT),
      createdAt: Number.isFinite(created) ? new Date(created).toISOString() : null,
      projectPath: label(LABEL.path),
      mountedTree: label(LABEL.mount),
      agent: agent && { isRunning: agent.running, image: agent.image },
      isProxyRunning: byName.get(partName(identity, "proxy"))?.running ?? false,
    };
  });
  return observed.sort((a, b) => (a.identity.name < b.identity.name ? -1 : 1));
}
