import { PROXY_HOST } from "../../../egress/access-log.js";
import { registryTag } from "../../../image/plan.js";
import { PASS_FOLDER, POD_SCRIPTS, WORKLOAD_VARIABLE } from "../../../wire/cluster.js";
import type { Member } from "../../../wire/members.js";
import {
  agentContainer,
  type Mount,
  memberMounts,
  memberPart,
  proxyContainer,
  RUNNER_CAPABILITIES,
} from "../../containers.js";
import type { Identity, ProxySpec, ResourceLimits, SandboxSpec } from "../../spec.js";
import { awaitCommands } from "../inline-scripts.js";
import { ANNOTATION, CREDENTIALS_PART, GATE, LABEL, MAIN, objectName, sandboxLabels } from "../names.js";
import type { ClusterSettings } from "../settings.js";
import { HOSTS_MOUNT, literal, resources, securityContext, sharedMemoryVolume } from "./fields.js";
import type { Scripts } from "./objects.js";
import { type KnownService, sidecars } from "./services.js";

/** Where a pod may run. `architecture` is that of the images to pull. */
export type Placement = { settings: ClusterSettings; architecture: string };

export type HostAlias = { ip: string; hostnames: string[] };

/** All that a manifest depends on besides the sandbox's spec. `uplink` leads the proxy to the demo's scripted model. */
export type Site = Placement & {
  scripts: Scripts;
  runnerHash: string;
  services: KnownService[];
  uplink?: HostAlias | undefined;
};

/** An image by its local tag, and the repository that it is pulled from if there is one. */
type Image = { image: string; repository?: string | undefined };

/** A pod has one claim, and each of its container's volumes is a folder in that. */
const VOLUME = "/volume";
/** The limit of the proxy and the helper pods. A quota on CPU limits admits no pod that has none. */
const OWN_CPUS = 1;
const HELPER_MEMORY = 2 * 2 ** 30;
const PROXY_UID = 13;
const AGENT_UID = 1000;

const SCRIPTS_MOUNT = { name: "scripts", mountPath: POD_SCRIPTS, readOnly: true };
const PASS_MOUNT = { name: "pass", mountPath: PASS_FOLDER, readOnly: true };
const SECCOMP = { seccompProfile: { type: "RuntimeDefault" } };
/** The runner binds the services' published ports, and has no capability for a low one. Docker sets the same. */
const LOW_PORTS = { name: "net.ipv4.ip_unprivileged_port_start", value: "0" };
/** The cluster's DNS would carry names to the outside. */
const NO_DNS = { dnsPolicy: "None", dnsConfig: { nameservers: ["127.0.0.1"] } };

function script(name: string): string[] {
  return ["/bin/bash", `${POD_SCRIPTS}/${name}`];
}

/** Without a repository, a pull would ask Docker Hub for the name, and run whatever it has. */
export function imageFields({ image, repository }: Image, { architecture }: Placement) {
  if (!repository) return { image, imagePullPolicy: "Never" };
  return { image: `${repository}:${registryTag(image, architecture)}`, imagePullPolicy: "IfNotPresent" };
}

function folders(mounts: Mount[]): { role: string; path: string }[] {
  return mounts.flatMap((mount) => ("volume" in mount ? { role: mount.volume, path: mount.path } : []));
}

function claimMounts(mounts: Mount[]) {
  return folders(mounts).map(({ role, path }) => ({ name: "volume", mountPath: path, subPath: role }));
}

function claimVolume(identity: Identity, part: string) {
  return { name: "volume", persistentVolumeClaim: { claimName: objectName(identity, part) } };
}

function sharedVolumes(identity: Identity, passMode: number) {
  return [
    { name: "scripts", configMap: { name: objectName(identity, "scripts") } },
    { name: "pass", secret: { secretName: objectName(identity, "pass"), defaultMode: passMode } },
  ];
}

/** It sets no `fsGroup`, which would open root's files in a member's volume to the agent's group at the next mount. */
function podBasics({ repository }: Image, { settings, architecture }: Placement) {
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 10,
    securityContext: SECCOMP,
    nodeSelector: { ...(repository && { "kubernetes.io/arch": architecture }), ...settings.nodeSelector },
    tolerations: settings.tolerations,
    imagePullSecrets: settings.imagePullSecrets?.map((name) => ({ name })),
  };
}

export function memberPod({ identity, agent }: SandboxSpec, member: Member, proxyAddress: string, site: Site) {
  const container = agentContainer(agent, [], member);
  // Each member has a claim of its own, so the folders in it are named alike.
  const work = memberMounts(1);
  const common = {
    ...imageFields(agent, site),
    resources: resources(container, 1 / 4),
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
  const services = sidecars(identity, site.services, agent.limits, common);
  const loopbackHosts = new Set([...agent.loopbackHosts, ...site.services.flatMap(({ service }) => service.hosts)]);
  const gate = {
    name: GATE,
    ...common,
    command: [
      ...script("init"),
      ...script("gate"),
      site.runnerHash,
      literal([...loopbackHosts].join(" ")),
      ...folders(work).map((f) => `${f.role}=${f.path}`),
    ],
    securityContext: securityContext({ capabilities: ["CHOWN", "DAC_OVERRIDE", "FOWNER"], readOnlyRoot: true }),
    volumeMounts: [{ name: "volume", mountPath: VOLUME }, SCRIPTS_MOUNT],
  };
  const workload = { fieldRef: { fieldPath: `metadata.annotations['${ANNOTATION.workload}']` } };
  const main = {
    name: MAIN,
    ...common,
    command: [...script("init"), ...(container.command ?? [])],
    env: [{ name: WORKLOAD_VARIABLE, valueFrom: workload }],
    securityContext: securityContext(container),
    volumeMounts: [
      ...claimMounts(work),
      { name: "shm", mountPath: "/dev/shm" },
      HOSTS_MOUNT,
      SCRIPTS_MOUNT,
      PASS_MOUNT,
    ],
  };
  return {
    ...podBasics(agent, site),
    ...NO_DNS,
    securityContext: { ...SECCOMP, sysctls: [LOW_PORTS] },
    runtimeClassName: agent.limits.runtime,
    hostAliases: [{ ip: proxyAddress, hostnames: [PROXY_HOST] }],
    topologySpreadConstraints: [
      {
        topologyKey: "kubernetes.io/hostname",
        maxSkew: 1,
        whenUnsatisfiable: "ScheduleAnyway",
        labelSelector: { matchLabels: { ...sandboxLabels(identity), [LABEL.role]: "member" } },
      },
    ],
    initContainers: [gate, ...services.containers],
    containers: [main],
    volumes: [
      claimVolume(identity, memberPart(member)),
      sharedMemoryVolume("shm", container),
      ...services.volumes,
      ...sharedVolumes(identity, 0o400),
    ],
  };
}

export function proxyPod(identity: Identity, spec: ProxySpec, site: Site) {
  const container = proxyContainer(spec);
  const main = {
    name: MAIN,
    ...imageFields(spec, site),
    resources: resources({ limits: container.limits && { ...container.limits, cpus: OWN_CPUS } }, 1 / 16),
    terminationMessagePolicy: "FallbackToLogsOnError",
    command: script("start-proxy"),
    securityContext: securityContext(container, PROXY_UID),
    volumeMounts: [
      ...claimMounts(container.mounts),
      ...Object.keys(container.tmpfs ?? {}).map((mountPath) => ({ name: "memory", mountPath })),
      { name: "credentials", mountPath: "/etc/proxy-credentials", readOnly: true },
      SCRIPTS_MOUNT,
      PASS_MOUNT,
    ],
  };
  return {
    ...podBasics(spec, site),
    // A new volume is root's. This opens it to the proxy's user, so that nothing in the pod has to run as root.
    securityContext: { ...SECCOMP, fsGroup: PROXY_UID, fsGroupChangePolicy: "OnRootMismatch" },
    // By default, each allowed host would first be looked up as a Service of the cluster.
    dnsConfig: { options: [{ name: "ndots", value: "1" }] },
    hostAliases: site.uplink && [site.uplink],
    containers: [main],
    volumes: [
      claimVolume(identity, "proxy"),
      { name: "memory", emptyDir: { medium: "Memory", sizeLimit: "16Mi" } },
      // The first pod starts before there are any, because the rules name a token that it makes.
      { name: "credentials", secret: { secretName: objectName(identity, CREDENTIALS_PART), optional: true } },
      ...sharedVolumes(identity, 0o444),
    ],
  };
}

/** What a pod that serves one command is made from. `limits` are those of the pod whose place it takes in a quota. */
export type Helper = Image & {
  runtime?: string | undefined;
  limits?: Pick<ResourceLimits, "memory" | "cpus"> | undefined;
};

/** It only waits for commands, unless `container` gives it one of its own. */
export function helperPod(helper: Helper, site: Placement, container: object) {
  const { memory = Infinity, cpus = Infinity } = helper.limits ?? {};
  const limits = { memory: Math.min(memory, HELPER_MEMORY), pids: 0, cpus: Math.min(cpus, OWN_CPUS) };
  const main = { name: MAIN, ...imageFields(helper, site), command: awaitCommands().map(literal), ...container };
  return {
    ...podBasics(helper, site),
    ...NO_DNS,
    runtimeClassName: helper.runtime,
    restartPolicy: "Never",
    terminationGracePeriodSeconds: 0,
    containers: [{ ...main, resources: resources({ limits }, 1 / 32) }],
  };
}

/** A pod over the volume of a member, or of the proxy, whose own pod is not running. */
export function readerPod(identity: Identity, part: string, helper: Helper, site: Placement) {
  const isProxy = part === "proxy";
  const mounts = isProxy ? proxyContainer({ ...helper, reachesEngineHost: false }).mounts : memberMounts(1);
  const context = isProxy
    ? securityContext({ capabilities: [] }, PROXY_UID)
    : securityContext({ capabilities: RUNNER_CAPABILITIES });
  // A disk is attached to one node, which is that of any other pod that has it.
  const beside = (labels: object) => ({
    weight: 100,
    podAffinityTerm: { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: labels } },
  });
  const users = [sandboxLabels(identity, part), sandboxLabels(identity, readerPart(part))];
  return {
    ...helperPod(helper, site, { securityContext: context, volumeMounts: claimMounts(mounts) }),
    affinity: { podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: users.map(beside) } },
    volumes: [claimVolume(identity, part)],
  };
}

export function readerPart(part: string): string {
  return `read-${part}`;
}

/** The doctor's neighbour, which runs as the agent does, but outside the wall. */
export function neighbourPod(helper: Helper, site: Placement) {
  return helperPod(helper, site, { securityContext: securityContext({ capabilities: [] }, AGENT_UID) });
}
