import { basename } from "node:path/posix";
import { UsageError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Emit } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { PROXY_HOST } from "../../egress/access-log.js";
import type { Member } from "../../wire/members.js";
import { RUNNER, STATE } from "../../wire/paths.js";
import { PROTOCOL_VERSION } from "../../wire/transport.js";
import { agentContainer, memberMounts, memberPart, proxyContainer } from "../containers.js";
import type { MemberAddress } from "../engine.js";
import { type RunnerProgram, runnerProgram } from "../runner-program.js";
import type { Identity, ProxySpec, SandboxSpec } from "../spec.js";
import { copyIn } from "./client/archive.js";
import type { DockerClient } from "./client/connection.js";
import {
  type Container,
  type CreateOptions,
  createContainer,
  findContainer,
  removeContainer,
  revive,
  startContainer,
} from "./client/containers.js";
import { imageId } from "./client/images.js";
import { deleteNetwork, endpointAt, joinNetwork, listNetworks } from "./client/networks.js";
import { createOptions } from "./create-options.js";
import { LABEL, partName } from "./labels.js";
import { containerOf } from "./members.js";
import { prepareTree, type TreeMounts } from "./mounted-tree.js";
import { addressOf, ensureNetwork, hasRoomFor, type SandboxNetwork } from "./network.js";
import { type MemberServices, prepareServices, removeServices, serviceContainers } from "./services/containers.js";
import { ensureVolumes, sharedMounts } from "./volumes.js";

export async function ensureSandbox(client: DockerClient, spec: SandboxSpec, emit: Emit): Promise<MemberAddress[]> {
  const [, runner, old] = await together(
    ensureVolumes(client, spec),
    runnerProgram(),
    serviceContainers(client, spec.identity),
  );
  const tree = spec.tree && (await prepareTree(client, spec, spec.tree));
  const network = await ensureRoom(client, spec, emit);
  const services = await prepareServices(client, spec, emit);
  await together(
    ensureProxy(client, spec.identity, spec.proxy, network),
    ...[1, ...spec.members].map((member) =>
      ensureMember(client, spec, member, { network, tree, runner, services: services.get(member) }, emit),
    ),
  );
  if (services.size === 0 && old.length > 0) await removeServices(client, spec.identity, old);
  return spec.members.map((member) => ({ member, address: addressOf(network, member) }));
}

/** A subnet cannot grow, so a network that is too small is replaced, and with it the containers on it. */
async function ensureRoom(client: DockerClient, { identity, members }: SandboxSpec, emit: Emit) {
  const network = await ensureNetwork(client, identity);
  if (hasRoomFor(network, members)) return network;
  emit({ type: "info", text: "re-creating the containers on a network with room for all workers; the work stays" });
  const names = [partName(identity, "proxy"), ...[1, ...members].map((member) => containerOf(identity, member))];
  await together(...names.map((name) => removeContainer(client, name)));
  await deleteNetwork(client, network.id);
  return ensureNetwork(client, identity);
}

export async function ensureProxy(
  client: DockerClient,
  id: Identity,
  spec: ProxySpec,
  network: SandboxNetwork,
): Promise<void> {
  const options = createOptions(id, "proxy", proxyContainer(spec), spec.uplink ?? "bridge");
  // A container cannot start on a network that has been made anew, so the networks' ids count too.
  const inputs = [network, spec.uplink && (await findUplink(client, spec.uplink))];
  await ensureContainer(client, options, JSON.stringify(inputs), async () => {
    await joinNetwork(client, network.name, options.name, network.proxyAddress);
    await startContainer(client, options.name);
  });
}

type MemberInputs = {
  network: SandboxNetwork;
  tree: TreeMounts | undefined;
  runner: RunnerProgram;
  services: MemberServices | undefined;
};

async function ensureMember(
  client: DockerClient,
  { identity, agent, memory }: SandboxSpec,
  member: Member,
  { network, tree, runner, services }: MemberInputs,
  emit: Emit,
): Promise<void> {
  const mounts = [
    ...(tree?.mounts ?? memberMounts(member)),
    ...sharedMounts(member),
    ...(services ? [services.mount] : []),
  ];
  const container = agentContainer(agent, mounts, member);
  const hosts = { ...container.hosts, ...services?.hosts, [PROXY_HOST]: network.proxyAddress };
  // With services it is on two networks, and must not route between them.
  const sysctls = services && { "net.ipv4.ip_forward": "0" };
  const rendered = createOptions(identity, memberPart(member), { ...container, hosts, sysctls }, network.name);
  const suffix = member === 1 ? "" : `-${memberPart(member)}`;
  const options: CreateOptions = {
    ...rendered,
    Hostname: `sandbox-${identity.name}`.slice(0, 63 - suffix.length) + suffix,
    Labels: {
      ...rendered.Labels,
      [LABEL.protocol]: `${PROTOCOL_VERSION}`,
      [LABEL.memory]: `${memory}`,
      ...(tree && { [LABEL.owner]: tree.owner }),
    },
    NetworkingConfig: { EndpointsConfig: { [network.name]: endpointAt(addressOf(network, member)) } },
  };
  const start = async () => {
    await copyIn(client, options.name, STATE, [{ name: basename(RUNNER), content: runner.content, mode: 0o600 }]);
    await services?.join(options.name);
    await startContainer(client, options.name);
  };
  await ensureContainer(
    client,
    options,
    network.id + runner.hash + (services?.inputs ?? ""),
    start,
    (old, isCurrent) => {
      // What replaces worker 1 replaces the others too, and is said once.
      if (member !== 1) return;
      const changed =
        old.image === agent.image ? "its settings, its image's build or the release have" : "its image has";
      const why = isCurrent ? "it has lost its network" : `${changed} changed`;
      emit({ type: "info", text: `re-creating the container, as ${why}; the workspace stays` });
    },
  );
  await services?.start(options.name);
}

/** Leaves the container running. One that was made from other options or other `inputs` is replaced. */
async function ensureContainer(
  client: DockerClient,
  options: CreateOptions,
  inputs: string,
  start: () => Promise<void>,
  onReplace?: (old: Container, isCurrent: boolean) => void,
): Promise<void> {
  // A build without the cache gives the same tag to another image, so the image's id counts too.
  const [found, image] = await Promise.all([findContainer(client, options.name), imageId(client, options.Image ?? "")]);
  const hash = sha256(JSON.stringify([options, inputs, image]));
  const isCurrent = found?.labels[LABEL.config] === hash;
  if (isCurrent && (await revive(client, found, start))) return;
  if (found) {
    onReplace?.(found, isCurrent);
    await removeContainer(client, found.id);
  }
  await createContainer(client, { ...options, Labels: { ...options.Labels, [LABEL.config]: hash } });
  await start();
}

async function findUplink(client: DockerClient, name: string): Promise<string> {
  const found = (await listNetworks(client)).find((network) => network.name === name);
  if (found && !found.labels[LABEL.part]) return found.id;
  const problem = found ? `${name} belongs to a sandbox` : `there is no Docker network ${name}`;
  throw new UsageError(`network.uplink: ${problem}`, {
    remedy: "Name another (docker network ls), or leave the key out.",
  });
}
