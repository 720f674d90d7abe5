import { SandboxError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import type { Emit } from "../../../base/progress.js";
import { together } from "../../../base/together.js";
import type { Member } from "../../../wire/members.js";
import { type Mount, memberRole } from "../../containers.js";
import { imageVolumes, serviceContainer, servicesMount, serviceToolsCommand } from "../../services.js";
import type { Identity, SandboxSpec, ServiceSpec } from "../../spec.js";
import type { DockerClient } from "../client/connection.js";
import {
  type Container,
  type CreateOptions,
  createContainer,
  findContainer,
  listContainers,
  removeContainer,
  revive,
  startContainer,
} from "../client/containers.js";
import { runExec } from "../client/exec.js";
import { deleteNetwork, endpointAt, joinNetwork, listNetworks } from "../client/networks.js";
import { listVolumes, removeVolume } from "../client/volumes.js";
import { createOptions } from "../create-options.js";
import { LABEL, partName, sandboxLabels } from "../labels.js";
import { addressAt, ensureNetwork, type SandboxNetwork } from "../network.js";
import { obtainServiceImage, type ServiceImage } from "./images.js";

// Servers in images listen on every address. So a member and its services have a network of their own, which keeps an
// agent from the checker's services, and lets two services have the same port.

/** Names the service whose container this is. */
const SERVICE_LABEL = "sandbox.service";

const MEMBER_OFFSET = 2;
const SERVICE_PART = /^((worker-\d+|checker)-)?service(s$|-)/;

/** What a member's container needs for its services, and how they follow it. */
export type MemberServices = {
  mount: Mount;
  hosts: Record<string, string>;
  /** When this changes, the member is made anew, so that its setup fills the new services. */
  inputs: string;
  join(container: string): Promise<void>;
  start(container: string): Promise<void>;
};

/** Gets the images and makes the networks. The result has nothing for a sandbox without services. */
export async function prepareServices(client: DockerClient, spec: SandboxSpec, emit: Emit) {
  const { identity, services = [] } = spec;
  const images: ServiceImage[] = [];
  for (const service of services) images.push(await obtainServiceImage(client, service, emit));

  const prepare = async (member: Member): Promise<[Member, MemberServices]> => {
    const network = await ensureNetwork(client, identity, networkPart(member));
    const addresses = services.map((_, index) => addressAt(network.subnet, MEMBER_OFFSET + 1 + index));
    const hosts = Object.fromEntries(
      services.flatMap((service, index) => service.hosts.map((host) => [host, addresses[index] ?? ""])),
    );
    const own = addressAt(network.subnet, MEMBER_OFFSET);
    const withMember = { ...Object.fromEntries(spec.agent.loopbackHosts.map((host) => [host, own])), ...hosts };
    const options = images.flatMap((image, index) => {
      const service = services[index];
      return service ? serviceOptions(spec, member, { service, image, network, hosts: withMember }) : [];
    });
    return [
      member,
      {
        mount: servicesMount(member),
        hosts,
        inputs: JSON.stringify([network.id, services]),
        join: (container) => joinNetwork(client, network.name, container, own),
        start: (container) => ensureContainers(client, identity, member, container, options),
      },
    ];
  };
  return new Map(await together(...(services.length > 0 ? [1, ...spec.members] : []).map(prepare)));
}

function networkPart(member: Member): string {
  return memberRole(member, "services");
}

type Inputs = { service: ServiceSpec; image: ServiceImage; network: SandboxNetwork; hosts: Record<string, string> };

function serviceOptions({ identity, agent }: SandboxSpec, member: Member, inputs: Inputs): CreateOptions {
  const { service, image, network, hosts } = inputs;
  const part = memberRole(member, `service-${service.name}`);
  const container = serviceContainer(service, image.config, member, agent.limits);
  // The engine would make these volumes anyway, but without our labels.
  const data = imageVolumes(image.config).map((path, index) => ({ volume: `${part}-${index}`, path }));
  const rendered = createOptions(
    identity,
    part,
    { ...container, hosts, mounts: [...container.mounts, ...data] },
    network.name,
  );
  const options: CreateOptions = {
    ...rendered,
    Entrypoint: container.entrypoint,
    Env: Object.entries(container.env).map(([name, value]) => `${name}=${value}`),
    WorkingDir: container.workdir,
    Hostname: service.hostname,
    Healthcheck: { Test: ["NONE"] },
    HostConfig: { ...rendered.HostConfig, RestartPolicy: { Name: "on-failure" } },
    NetworkingConfig: { EndpointsConfig: { [network.name]: endpointAt(hosts[service.name] ?? "") } },
  };
  const hash = sha256(JSON.stringify([options, network.id, image.id, service.filesHash]));
  return { ...options, Labels: { ...options.Labels, [SERVICE_LABEL]: service.name, [LABEL.config]: hash } };
}

/** Leaves the member's services running, and removes those that it no longer has. */
async function ensureContainers(
  client: DockerClient,
  id: Identity,
  member: Member,
  parent: string,
  wanted: CreateOptions[],
) {
  const isKept = async ({ name, Labels }: CreateOptions) => {
    const found = await findContainer(client, name);
    if (!found || found.labels[LABEL.config] !== Labels?.[LABEL.config]) return false;
    return revive(client, found, () => startContainer(client, name));
  };
  const [present] = await together(serviceContainers(client, id), copyTools(client, parent));
  const kept = await together(...wanted.map(isKept));
  const due = wanted.filter((_, index) => !kept[index]);
  // All of them go first, as a new service may have an old one's address.
  const outdated = present.filter(
    ({ name }) =>
      name.startsWith(partName(id, memberRole(member, "service-"))) &&
      !wanted.some((each, index) => kept[index] && each.name === name),
  );
  await together(...outdated.map(({ name }) => removeContainer(client, name)));
  await removeData(
    client,
    [...outdated, ...due].map(({ name }) => name),
    id,
  );
  await together(
    ...due.map((options) => createContainer(client, options).then(() => startContainer(client, options.name))),
  );
}

async function copyTools(client: DockerClient, container: string): Promise<void> {
  const { code, stderr } = await runExec(client, container, { argv: serviceToolsCommand(), user: "root" });
  if (code !== 0) throw new SandboxError(`cannot copy the services' tools in ${container}`, { detail: stderr });
}

async function removeData(client: DockerClient, containers: string[], id: Identity): Promise<void> {
  const volumes = containers.length > 0 ? await listVolumes(client, sandboxLabels(id)) : [];
  const theirs = volumes.filter(({ name }) =>
    containers.some((owner) => name.replace(/-\d+$/, "") === owner && name !== owner),
  );
  await together(...theirs.map(({ name }) => removeVolume(client, name)));
}

/** Of all members, running or not. */
export function serviceContainers(client: DockerClient, id: Identity): Promise<Container[]> {
  return listContainers(client, { ...sandboxLabels(id), [SERVICE_LABEL]: undefined });
}

/** Removes what is left of the services of a sandbox whose members have been made anew without any. */
export async function removeServices(client: DockerClient, id: Identity, containers: Container[]): Promise<void> {
  const isTheirs = ({ labels }: { labels: Record<string, string> }) => SERVICE_PART.test(labels[LABEL.part] ?? "");
  await together(...containers.map((container) => removeContainer(client, container.id)));
  const [networks, volumes] = await together(
    listNetworks(client, sandboxLabels(id)),
    listVolumes(client, sandboxLabels(id)),
  );
  await together(
    ...networks.filter(isTheirs).map((network) => deleteNetwork(client, network.id)),
    ...volumes.filter(isTheirs).map(({ name }) => removeVolume(client, name)),
  );
}
