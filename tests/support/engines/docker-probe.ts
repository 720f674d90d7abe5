import { text } from "node:stream/consumers";
import { memberPart } from "../../../src/engines/containers.js";
import { copyOut } from "../../../src/engines/docker/client/archive.js";
import {
  createContainer,
  inspectConfinement,
  removeContainer,
  startContainer,
  stopContainer,
} from "../../../src/engines/docker/client/containers.js";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { deleteNetwork, listNetworks } from "../../../src/engines/docker/client/networks.js";
import { lookAround, waysTo, withListener } from "../../../src/engines/docker/doctor/listener.js";
import { partName, sandboxLabels } from "../../../src/engines/docker/labels.js";
import type { Member } from "../../../src/wire/members.js";
import { engine } from "../docker.js";
import type { Project } from "../project.js";
import type { Uplink } from "../uplink.js";
import type { Origin } from "../walls/origin.js";

/** A sandbox's parts, by their names in Docker. */
export type Parts = { repository: string; agent: string; proxy: string; network: string };

const inspect = (container: string) => engine.docker.getContainer(container).inspect();
const imageOf = async ({ agent }: Parts) => (await inspect(agent)).Config.Image;
const identityFor = ({ repository }: Parts) => ({ repository, name: "probe" });

/** Podman's resolver has the first address of a network. */
async function resolverOn(network: string) {
  if (!engine.isPodman) return "127.0.0.11";
  const { subnets } = (await listNetworks(engine)).find(({ name }) => name === network);
  return subnets[0].replace(/(\d+)\/\d+$/, (_, last) => `${Number(last) + 1}`);
}

async function protocols(from: string, listener) {
  return [...new Set((await waysTo(engine, from, listener)).map(({ protocol }) => protocol))];
}

async function listening(parts: Parts, network: string, use) {
  return withListener(engine, { identity: identityFor(parts), image: await imageOf(parts), network }, use);
}

/** Runs `use` with a container like the agent's, but for these settings. */
async function withContainer<T>(parts: Parts, HostConfig: object, use: (name: string) => Promise<T>) {
  const name = `${partName(identityFor(parts), "reader")}-control`;
  const Labels = sandboxLabels(identityFor(parts));
  await createContainer(engine, { name, Image: await imageOf(parts), Cmd: ["sleep", "300"], Labels, HostConfig });
  try {
    await startContainer(engine, name);
    return await use(name);
  } finally {
    await removeContainer(engine, name);
  }
}

/** What the shared tests of walls and recovery need to do to a sandbox on Docker, and to see of it. */
export const dockerProbe = {
  /** `agent` is the container of this member. */
  partsOf({ id: repository }: Project, name = "main", member: Member = 1): Parts {
    const named = (part: string) => partName({ repository, name }, part);
    return { repository, agent: named(memberPart(member)), proxy: named("proxy"), network: named("network") };
  },

  /** The names of all that the engine holds for the project. */
  async resources({ id }: Project) {
    const all = [
      ...(await engine.docker.listContainers({ all: true })).map(({ Names }) => Names[0]),
      ...(await engine.docker.listNetworks()).map(({ Name }) => Name),
      ...(await engine.docker.listVolumes()).Volumes.map(({ Name }) => Name),
    ];
    return all.filter((name) => name.includes(id));
  },

  /** Runs a command as the container's own user, which in the agent's container is root. */
  run: (container: string, argv: string[]) => runExec(engine, container, { argv }),
  runAsAgent: ({ agent }: Parts, argv: string[]) =>
    runExec(engine, agent, { argv: ["sandbox-enter", ...argv], user: "agent" }),
  kill: (container: string) => engine.docker.getContainer(container).kill(),
  stop: (container: string) => stopContainer(engine, container, 0),
  untilStopped: (container: string) => engine.docker.getContainer(container).wait(),
  remove: (container: string) => engine.docker.getContainer(container).remove(),

  /** Runs `use` while a volume exists that is named like one of the sandbox's, but is not. */
  async withStrangersVolume(project: Project, use: (name: string) => Promise<unknown>) {
    const Name = `sandbox_${project.id}_main_backup`;
    await engine.docker.createVolume({ Name });
    await use(Name).finally(() => engine.docker.getVolume(Name).remove());
  },

  /** All that the engine shows of a container: its settings, its image's history and its log. */
  async describe(container: string) {
    const inspection = await inspect(container);
    const image = engine.docker.getImage(inspection.Image);
    const log = await engine.docker.getContainer(container).logs({ stdout: true, stderr: true });
    return `${JSON.stringify([inspection, await image.inspect(), await image.history()])}\n${log}`;
  },

  /** The content of every file below a path. */
  async readFiles(container: string, path: string) {
    const files: string[] = [];
    for await (const { content } of copyOut(engine, container, path)) files.push(await text(content));
    return files;
  },

  async confinement({ agent }: Parts) {
    const { canPing: _, ...inside } = await lookAround(engine, agent);
    return { inside, settings: await inspectConfinement(engine, agent) };
  },

  proxyAddress: async ({ proxy, network }: Parts) => (await inspect(proxy)).NetworkSettings.Networks[network].IPAddress,

  memberAddress: async ({ agent, network }: Parts) =>
    (await inspect(agent)).NetworkSettings.Networks[network].IPAddress,

  /** Runs a command in a container that is not the sandbox's, but has joined its network. */
  runAsIntruder: (parts: Parts, argv: string[]) =>
    withContainer(parts, { NetworkMode: parts.network }, (name) => runExec(engine, name, { argv })),

  /** The protocols by which the engine's host answers the agent, and a container whose network is merely internal. */
  async waysToHost(parts: Parts, uplink: Uplink) {
    const open = `${uplink.name}-internal`;
    // A rootless Podman has its bridges in a namespace apart from the host's, so only an open network reaches that.
    const Internal = !(engine.isPodman && (await engine.docker.info()).Rootless);
    await engine.docker.createNetwork({ Name: open, Internal, Labels: sandboxLabels(identityFor(parts)) });
    const control = { NetworkMode: open, Sysctls: { "net.ipv4.ping_group_range": "1000 1000" } };
    // The container comes first, as Podman gives the host its address on a network only while that is in use.
    const [walled, unwalled] = await withContainer(parts, control, (name) =>
      listening(parts, "host", (host) => Promise.all([parts.agent, name].map((from) => protocols(from, host)))),
    );
    await deleteNetwork(engine, open);
    return { walled, unwalled };
  },

  /** The protocols by which a listener on the second sandbox's network answers the first's agent, and the second's. */
  async waysToNeighbour(one: Parts, two: Parts) {
    const [walled, unwalled] = await listening(one, two.network, (neighbour) =>
      Promise.all([one, two].map(({ agent }) => protocols(agent, neighbour))),
    );
    return { walled, unwalled };
  },

  /**
   * How many queries reach the origin's DNS server, directly and through the engine's resolver, from a container that
   * is told to forward them: once on the sandbox's network, and once on an open one.
   */
  async forwardedQueries(parts: Parts, uplink: Uplink, origin: Origin, query: (server: string) => string[]) {
    const Name = `${uplink.name}-open`;
    const open = await engine.docker.createNetwork({ Name, Labels: sandboxLabels(identityFor(parts)) });
    await open.connect({ Container: origin.id });
    const Dns = [(await inspect(origin.id)).NetworkSettings.Networks[Name].IPAddress];
    const seen = async (name: string, server: string) =>
      (await origin.during(() => runExec(engine, name, { argv: query(server) }))).seen.length;
    const from = (NetworkMode: string) =>
      withContainer(parts, { NetworkMode, Dns }, async (name) => [
        await seen(name, Dns[0]),
        await seen(name, await resolverOn(NetworkMode)),
      ]);
    const counts = { walled: await from(parts.network), unwalled: await from(Name) };
    await open.disconnect({ Container: origin.id });
    await deleteNetwork(engine, Name);
    return counts;
  },
};
