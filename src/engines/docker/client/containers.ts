import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Memory } from "../../engine.js";
import { type DockerClient, ignoreStatus, type Labels, labelFilter } from "./connection.js";
import { asRequest, type CreateOptions } from "./container-options.js";
import { shortName } from "./podman/api.js";
import { createOnPodman, removeOnPodman } from "./podman/containers.js";

export type { CreateOptions, DockerMount } from "./container-options.js";

export type Container = {
  id: string;
  name: string;
  image: string;
  running: boolean;
  labels: Labels;
  /** Milliseconds since the epoch. */
  created: number;
  // A list does not tell the rest.
  runtime?: string;
  /** Whether it has a place on each of its networks. */
  isConnected?: boolean;
  ranOutOfMemory?: boolean;
};

const KILLED = 137;

/** Creates the container, unless one of that name exists. */
export async function createContainer(client: DockerClient, options: CreateOptions): Promise<void> {
  if (client.isPodman) await createOnPodman(client, options);
  else await ignoreStatus([409], client.docker.createContainer(asRequest(options)));
}

export async function findContainer(client: DockerClient, name: string): Promise<Container | undefined> {
  const found = await ignoreStatus([404], client.docker.getContainer(name).inspect());
  if (!found) return undefined;
  const { Id: id, Config, HostConfig, NetworkSettings, State, Created } = found;
  return {
    id,
    name,
    image: shortName(client, Config.Image),
    running: State.Running,
    labels: Config.Labels,
    created: Date.parse(Created),
    runtime: HostConfig.Runtime,
    // Podman gives an endpoint no id.
    isConnected: Object.values(NetworkSettings.Networks).every((on) =>
      client.isPodman ? on.IPAddress : on.EndpointID,
    ),
    // The engine's flag alone is also set by the death of a child.
    ranOutOfMemory: State.OOMKilled && State.ExitCode === KILLED,
  };
}

export async function listContainers(client: DockerClient, labels: Partial<Labels>): Promise<Container[]> {
  const found = await client.docker.listContainers({ all: true, filters: labelFilter(labels) });
  return found.map(({ Id, Names, Image, State, Labels, Created }) => ({
    id: Id,
    name: (Names[0] ?? Id).replace(/^\//, ""),
    image: shortName(client, Image),
    running: State === "running",
    labels: Labels,
    created: Created * 1000,
  }));
}

export async function startContainer(client: DockerClient, name: string): Promise<void> {
  await ignoreStatus([304], client.docker.getContainer(name).start());
}

const EVENT_MS = 300;
const SETTLE_MS = 1_000;

/**
 * Leaves a container from before running, or gives false where it has to be made anew. An engine that could not save
 * a start, on a full disk, and then crashed, takes the old process's end for the new one's and removes its networks.
 */
export async function revive(client: DockerClient, found: Container, start: () => Promise<void>): Promise<boolean> {
  if (found.running) return found.isConnected === true;
  await start();
  // The engine turns to that end only now, and a question that follows at once can overtake it.
  await sleep(EVENT_MS);
  if ((await findContainer(client, found.name))?.isConnected) return true;
  // For a moment the engine holds it to be stopped, and would remove it without ending its process.
  await sleep(SETTLE_MS);
  return false;
}

export async function stopContainer(client: DockerClient, name: string, graceSeconds: number): Promise<void> {
  await ignoreStatus([304, 404], client.docker.getContainer(name).stop({ t: graceSeconds }));
}

export async function removeContainer(client: DockerClient, name: string): Promise<void> {
  const removal = client.isPodman
    ? removeOnPodman(client, name)
    : client.docker.getContainer(name).remove({ force: true });
  await ignoreStatus([404], removal);
}

const statsSchema = z.object({
  memory_stats: z.object({
    usage: z.number(),
    limit: z.number(),
    // The names of cgroup v1 and v2.
    stats: z.object({ total_inactive_file: z.number(), inactive_file: z.number() }).partial().optional(),
  }),
});

/** In bytes, as `docker stats` counts them. Undefined where the container has stopped, or the engine does not count. */
export async function memoryOf(client: DockerClient, container: string): Promise<Memory | undefined> {
  // Otherwise the engine takes two samples, a second apart.
  const asked = client.docker.getContainer(container).stats({ stream: false, "one-shot": true });
  const found = statsSchema.safeParse(await ignoreStatus([404, 409], asked)).data?.memory_stats;
  if (!found) return undefined;
  const cache = found.stats?.total_inactive_file ?? found.stats?.inactive_file ?? 0;
  return { used: Math.max(0, found.usage - cache), limit: found.limit };
}

export type Confinement = Awaited<ReturnType<typeof inspectConfinement>>;

/** The settings of a container on which its walls rest, as the engine has them now. */
export async function inspectConfinement(client: DockerClient, container: string) {
  const found = await client.docker.getContainer(container).inspect();
  const options: string[] = found.HostConfig.SecurityOpt ?? [];
  return {
    networks: Object.keys(found.NetworkSettings.Networks),
    dns: found.HostConfig.Dns ?? [],
    isPrivileged: found.HostConfig.Privileged ?? false,
    canGainPrivileges: !options.some((option) => /^no-new-privileges([:=]true)?$/.test(option)),
    /** Paths on the engine's host that are mounted in it. */
    binds: found.Mounts.filter(({ Type }) => Type === "bind").map(({ Source }) => Source),
    /** All that `docker inspect` shows. */
    inspection: JSON.stringify(found),
  };
}
