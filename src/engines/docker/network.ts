import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../base/errors.js";
import type { Member } from "../../wire/members.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { createSealedNetwork, listNetworks, type Network } from "./client/networks.js";
import { partLabels, partName } from "./labels.js";
import { freeSubnets, hostRanges } from "./subnets.js";

export type SandboxNetwork = { id: string; name: string; subnet: string; proxyAddress: string };

const ATTEMPTS = 10;
const PROXY_OFFSET = 2;

/** The sandbox's own network: internal, with no gateway, and with fixed addresses for the proxy and the members. */
export async function ensureNetwork(
  client: DockerClient,
  identity: Identity,
  part = "network",
): Promise<SandboxNetwork> {
  const name = partName(identity, part);
  const tried: string[] = [];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const networks = await listNetworks(client);
    const found = networks.find((network) => network.name === name);
    if (found) return describe(found);

    const [subnet] = freeSubnets(name, [
      ...networks.flatMap(({ subnets }) => subnets),
      ...(await hostRanges()),
      ...tried,
    ]);
    if (!subnet) break;
    tried.push(subnet);
    // A second `up` of this sandbox picks the same subnet. It loses here, and then finds the winner's network.
    if (!(await createSealedNetwork(client, { name, subnet, labels: partLabels(identity, part) }))) await sleep(300);
  }
  throw new SandboxError("cannot find a free subnet for the sandbox's network", {
    remedy: "Remove networks that are no longer used: docker network ls",
  });
}

export async function findNetwork(client: DockerClient, identity: Identity): Promise<SandboxNetwork | undefined> {
  const found = (await listNetworks(client)).find(({ name }) => name === partName(identity, "network"));
  return found && describe(found);
}

function describe({ id, name, subnets: [subnet], isSealed }: Network): SandboxNetwork {
  if (!subnet || !isSealed) {
    throw new SandboxError(`the network ${name} has a way out, so it is not the one that sandbox made`, {
      remedy: `Run sandbox down, then: docker network rm ${name}`,
    });
  }
  return { id, name, subnet, proxyAddress: addressAt(subnet, PROXY_OFFSET) };
}

export function addressOf({ subnet }: SandboxNetwork, member: Member): string {
  return addressAt(subnet, offsetOf(member));
}

/** The first release made networks of eight addresses, which have room for three workers and the checker. */
export function hasRoomFor({ subnet }: SandboxNetwork, members: Member[]): boolean {
  const broadcast = 2 ** (32 - Number(subnet.split("/")[1])) - 1;
  return members.every((member) => offsetOf(member) < broadcast);
}

/** The proxy is followed by worker 1, the checker, and the other workers. */
function offsetOf(member: Member): number {
  if (member === 1) return PROXY_OFFSET + 1;
  return PROXY_OFFSET + (member === "checker" ? 2 : member + 1);
}

export function addressAt(subnet: string, offset: number): string {
  return subnet.replace(/(\d+)\/\d+$/, (_, last) => `${Number(last) + offset}`);
}
