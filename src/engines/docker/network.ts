import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../base/errors.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { createSealedNetwork, listNetworks, type Network } from "./client/networks.js";
import { partLabels, partName } from "./labels.js";
import { freeSubnets, hostRanges } from "./subnets.js";

export type SandboxNetwork = { id: string; name: string; subnet: string; proxyAddress: string; agentAddress: string };

const ATTEMPTS = 10;

/** The sandbox's own network: internal, with no gateway, and with fixed addresses for its two containers. */
export async function ensureNetwork(client: DockerClient, identity: Identity): Promise<SandboxNetwork> {
  const name = partName(identity, "network");
  const tried: string[] = [];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const networks = await listNetworks(client);
    const found = networks.find((network) => network.name === name);
    if (found) return describe(found);

    const taken = [...networks.flatMap(({ subnets }) => subnets), ...(await hostRanges()), ...tried];
    const [subnet] = freeSubnets(name, taken);
    if (!subnet) break;
    tried.push(subnet);
    // A second `up` of this sandbox picks the same subnet. It loses here, and then finds the winner's network.
    if (!(await createSealedNetwork(client, { name, subnet, labels: partLabels(identity, "network") })))
      await sleep(300);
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
  const address = (offset: number) => subnet.replace(/(\d+)\/\d+$/, (_, last) => `${Number(last) + offset}`);
  return { id, name, subnet, proxyAddress: address(2), agentAddress: address(3) };
}
