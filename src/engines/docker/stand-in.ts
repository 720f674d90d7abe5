import { awaitStandIn, type StandIn } from "../stand-in.js";
import { copyIn } from "./client/archive.js";
import type { DockerClient } from "./client/connection.js";
import { createContainer, removeContainer, startContainer } from "./client/containers.js";
import { runExec } from "./client/exec.js";
import { deleteNetwork } from "./client/networks.js";
import { createOptions } from "./create-options.js";
import { sandboxLabels } from "./labels.js";
import { onFreeSubnet } from "./subnets.js";

export async function startStandIn(
  client: DockerClient,
  { name, owner, image, host, files, program }: StandIn,
): Promise<void> {
  const labels = sandboxLabels(owner);
  // The network has a way out, because the proxy reaches the npm registry through it too.
  await onFreeSubnet((Subnet) =>
    client.docker.createNetwork({ Name: name, IPAM: { Driver: "default", Config: [{ Subnet }] }, Labels: labels }),
  );
  const spec = { image, command: ["node", program], user: "root", capabilities: ["NET_BIND_SERVICE"], mounts: [] };
  await createContainer(client, {
    ...createOptions(owner, "stand-in", spec, name),
    name,
    Labels: labels,
    NetworkingConfig: { EndpointsConfig: { [name]: { Aliases: [host] } } },
  });
  const entries = Object.entries(files).map(([path, content]) => ({ name: path.slice(1), content, mode: 0o600 }));
  await copyIn(client, name, "/", entries);
  await startContainer(client, name);
  await awaitStandIn((argv) => runExec(client, name, { argv }));
}

export async function removeStandIn(client: DockerClient, name: string): Promise<void> {
  await removeContainer(client, name);
  await deleteNetwork(client, name);
}
