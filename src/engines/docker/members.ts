import type { Member } from "../../wire/members.js";
import { memberPart, membersAmong } from "../containers.js";
import type { Memory } from "../engine.js";
import { totalMemory } from "../resources.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { type Container, listContainers, memoryOf, startContainer } from "./client/containers.js";
import { listVolumes } from "./client/volumes.js";
import { LABEL, partName, sandboxLabels } from "./labels.js";
import { serviceContainers } from "./services/containers.js";

export type MemberContainer = Container & { member: Member };

export function containerOf(id: Identity, member: Member): string {
  return partName(id, memberPart(member));
}

/** A member's volumes outlast its container, so they say which members there are. */
export async function listMembers(client: DockerClient, id: Identity): Promise<Member[]> {
  const volumes = await listVolumes(client, sandboxLabels(id));
  return membersAmong(volumes.flatMap(({ labels }) => labels[LABEL.part] ?? []));
}

/** The containers of all members, running or not, with that of worker 1 first. */
export async function memberContainers(client: DockerClient, id: Identity): Promise<MemberContainer[]> {
  const containers = await listContainers(client, sandboxLabels(id));
  const members = [1, ...membersAmong(containers.flatMap(({ labels }) => labels[LABEL.part] ?? []))];
  return members.flatMap((member) => {
    const found = containers.find(({ name }) => name === containerOf(id, member));
    return found ? { ...found, member } : [];
  });
}

export async function startMembers(client: DockerClient, id: Identity): Promise<Member[]> {
  const [members, services] = await Promise.all([memberContainers(client, id), serviceContainers(client, id)]);
  const stopped = members.filter(({ member, running }) => member !== 1 && !running);
  await Promise.all(
    [...stopped, ...services.filter(({ running }) => !running)].map(({ name }) => startContainer(client, name)),
  );
  return stopped.map(({ member }) => member);
}

export async function memoryOfMembers(client: DockerClient, id: Identity): Promise<Memory | undefined> {
  const [members, services] = await Promise.all([memberContainers(client, id), serviceContainers(client, id)]);
  const [first] = members;
  if (first?.member !== 1 || !first.running) return undefined;
  const running = [...members, ...services].filter(({ running }) => running);
  const readings = (await Promise.all(running.map(({ name }) => memoryOf(client, name)))).flatMap((one) => one ?? []);
  return readings.length > 0 ? totalMemory(readings, Number(first.labels[LABEL.memory] ?? Infinity)) : undefined;
}
