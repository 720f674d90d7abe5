import * as z from "zod";
import { type DockerClient, type Labels, labelFilter } from "../connection.js";
import { callPodman } from "./api.js";

// Through Docker's API, Podman gives every bridge an address and a DNS server, and a container reaches the engine's
// host there. Through its own, an internal network without DNS gets neither.

const networksSchema = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    driver: z.string(),
    created: z.string(),
    subnets: z.array(z.object({ subnet: z.string(), gateway: z.string().optional() })).default([]),
    routes: z.array(z.unknown()).default([]),
    labels: z.record(z.string(), z.string()).default({}),
    internal: z.boolean(),
    dns_enabled: z.boolean(),
    ipv6_enabled: z.boolean(),
  }),
);

export async function listPodmanNetworks(client: DockerClient, labels: Partial<Labels> | undefined) {
  const query = labels && { filters: JSON.stringify(labelFilter(labels)) };
  const found = networksSchema.parse(await callPodman(client, "/networks/json", { query }));
  return found.map(({ id, name, driver, created, subnets, routes, labels, internal, dns_enabled, ipv6_enabled }) => {
    const hasWayOut = dns_enabled || ipv6_enabled || routes.length > 0 || subnets.some(({ gateway }) => gateway);
    return {
      id,
      name,
      subnets: subnets.map(({ subnet }) => subnet),
      labels,
      created: Date.parse(created),
      isSealed: driver === "bridge" && internal && !hasWayOut,
    };
  });
}

export async function createPodmanNetwork(client: DockerClient, name: string, subnet: string, labels: Labels) {
  const body = { name, labels, driver: "bridge", subnets: [{ subnet }], internal: true, dns_enabled: false };
  await callPodman(client, "/networks/create", { method: "POST", body });
}
