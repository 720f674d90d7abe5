import { count } from "../../../base/format.js";
import { type Finding, pass, wall, warn } from "../../finding.js";
import type { Identity } from "../../spec.js";
import type { DockerClient } from "../client/connection.js";
import { inspectConfinement } from "../client/containers.js";
import { listNetworks } from "../client/networks.js";
import { partName, sandboxLabels } from "../labels.js";
import { serviceContainers } from "./containers.js";

/** Of a member's networks, the one that it shares with its own services, as long as that has no way out. */
export async function serviceNetworks(client: DockerClient, id: Identity, container: string, networks: string[]) {
  const own = container === partName(id, "agent") ? partName(id, "services") : `${container}-services`;
  return networks.includes(own) && (await sealedNetworks(client, id)).includes(own) ? [own] : [];
}

/** A service's image need not have a program to probe with, so this reads the settings that its walls rest on. */
export async function examineServices(client: DockerClient, id: Identity): Promise<Finding[]> {
  const containers = await serviceContainers(client, id);
  if (containers.length === 0) return [];
  const sealed = await sealedNetworks(client, id);
  const rows = await Promise.all(
    containers.map(async ({ name, running }): Promise<Finding[]> => {
      const title = name.slice(partName(id, "").length);
      if (!running) return [warn(title, "it has stopped", `Start it: sandbox up ${id.name} --no-loop`)];
      const { networks, dns, isPrivileged, canGainPrivileges, binds } = await inspectConfinement(client, name);
      const own = partName(id, title.replace(/service-.*/, "services"));
      const problems = [
        (networks.join() !== own || !sealed.includes(own)) && `it is on ${networks.join(", ")}`,
        dns.join() !== "127.0.0.1" && "its DNS queries go to a server",
        (isPrivileged || canGainPrivileges) && "it is privileged, or can become so",
        ...binds.map((path) => `${path} is mounted`),
      ].filter(Boolean);
      return problems.length > 0 ? [wall(title, false, "", problems.join("; "))] : [];
    }),
  );
  const held = `${count(containers.length, "container")}, each on its member's sealed network alone (settings read, not probed)`;
  return rows.flat().length > 0 ? rows.flat() : [pass("services", held)];
}

async function sealedNetworks(client: DockerClient, id: Identity): Promise<string[]> {
  return (await listNetworks(client, sandboxLabels(id))).flatMap(({ name, isSealed }) => (isSealed ? name : []));
}
