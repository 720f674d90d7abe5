import type { ProxyControl } from "../engine.js";
import { controlProxy } from "../proxy-control.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { findContainer } from "./client/containers.js";
import { runExec } from "./client/exec.js";
import { partName } from "./labels.js";
import { listMembers } from "./members.js";
import { addressOf, findNetwork } from "./network.js";

export async function openProxy(client: DockerClient, id: Identity): Promise<ProxyControl | undefined> {
  const container = partName(id, "proxy");
  const [found, network, others] = await Promise.all([
    findContainer(client, container),
    findNetwork(client, id),
    listMembers(client, id),
  ]);
  if (!found?.running || !network) return undefined;
  const memberAddresses = [1, ...others].map((member) => addressOf(network, member));
  return controlProxy({
    run: (argv, input) => runExec(client, container, { argv, input }),
    addresses: { proxyAddress: network.proxyAddress, memberAddresses },
    logCommand: `docker logs ${container}`,
  });
}
