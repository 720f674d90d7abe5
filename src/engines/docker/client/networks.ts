import { messageOf } from "../../../base/errors.js";
import { type DockerClient, hasStatus, ignoreStatus, type Labels, labelFilter } from "./connection.js";
import { createPodmanNetwork, listPodmanNetworks } from "./podman/networks.js";

export type Network = {
  id: string;
  name: string;
  subnets: string[];
  labels: Labels;
  created: number;
  isSealed: boolean;
};

type NewNetwork = { name: string; subnet: string; labels: Labels };

/** Without this, even an internal network reaches the engine's host, at the bridge's own address. */
const NO_GATEWAY = "com.docker.network.bridge.inhibit_ipv4";

export async function listNetworks(client: DockerClient, labels?: Partial<Labels>): Promise<Network[]> {
  if (client.isPodman) return listPodmanNetworks(client, labels);
  const found = await client.docker.listNetworks(labels && { filters: labelFilter(labels) });
  return found.map(({ Id, Name, IPAM, Labels, Created, Internal, Options, EnableIPv6 }) => ({
    id: Id,
    name: Name,
    subnets: (IPAM?.Config ?? []).flatMap(({ Subnet }) => Subnet ?? []),
    labels: Labels ?? {},
    created: Date.parse(Created),
    isSealed: Internal && !EnableIPv6 && Options?.[NO_GATEWAY] === "true",
  }));
}

/** Creates a network with no way out. False if its name or its subnet has been taken. */
export async function createSealedNetwork(client: DockerClient, network: NewNetwork): Promise<boolean> {
  try {
    if (client.isPodman) await createPodmanNetwork(client, network.name, network.subnet, network.labels);
    else await createDockerNetwork(client, network);
    return true;
  } catch (error) {
    if (hasStatus(error, 409) || isSubnetTaken(error) || /already exists/i.test(messageOf(error))) return false;
    throw error;
  }
}

export function isSubnetTaken(error: unknown): boolean {
  return /overlap|subnet \S+ is already used/i.test(messageOf(error));
}

async function createDockerNetwork(client: DockerClient, { name, subnet, labels }: NewNetwork): Promise<void> {
  await client.docker.createNetwork({
    Name: name,
    CheckDuplicate: true,
    Driver: "bridge",
    Internal: true,
    EnableIPv6: false,
    Options: { [NO_GATEWAY]: "true" },
    IPAM: { Driver: "default", Config: [{ Subnet: subnet }] },
    Labels: labels,
  });
}

/**
 * A container's place on a network. Its MAC address follows from the IP address, and so outlasts a restart. With a new
 * one, its neighbours may go on sending to the old one for half a minute.
 */
export function endpointAt(address: string) {
  const bytes = address.split(".").map((byte) => Number(byte).toString(16).padStart(2, "0"));
  return { IPAMConfig: { IPv4Address: address }, MacAddress: ["02", "42", ...bytes].join(":") };
}

/** Joins a container to a network, unless it is there already. */
export async function joinNetwork(
  client: DockerClient,
  network: string,
  container: string,
  address: string,
): Promise<void> {
  try {
    await client.docker.getNetwork(network).connect({ Container: container, EndpointConfig: endpointAt(address) });
  } catch (error) {
    if (!/already (exists in|attached to|connected to) network/.test(messageOf(error))) throw error;
  }
}

export async function deleteNetwork(client: DockerClient, id: string): Promise<void> {
  await ignoreStatus([404], client.docker.getNetwork(id).remove());
}
