import { parseDocument } from "yaml";
import {
  agentContainer,
  type ContainerSpec,
  LOG_OPTIONS,
  type Mount,
  proxyContainer,
  type SandboxSpec,
} from "../spec.js";

/** `secrets` name variables in .env. `canPull` says that the images are in a registry. */
export type ComposeSettings = { secrets: string[]; canPull: boolean };

/**
 * Renders a sandbox as a Compose file. The template has what only Compose needs: the control container, the order of
 * starting and the health checks. The walls of the agent's and the proxy's containers are those of every engine.
 */
export function renderComposeFile(template: string, spec: SandboxSpec, { secrets, canPull }: ComposeSettings): string {
  const file = parseDocument(template);
  const inline = (value: unknown) => file.createNode(value, { flow: true });
  // The control container reads its own files as root, and then acts as the repository's owner.
  const control = { image: spec.agent.image, capabilities: ["DAC_OVERRIDE", "SETUID", "SETGID"], mounts: [] };
  const containers = { control, proxy: proxyContainer(spec.proxy), agent: agentContainer(spec.agent) };
  for (const [name, container] of Object.entries(containers)) {
    // Without a pull policy, Compose would look for a missing image on Docker Hub.
    const settings = { ...serviceSettings(container), pull_policy: canPull ? undefined : "never" };
    for (const [key, value] of Object.entries(settings)) {
      if (value !== undefined) file.setIn(["services", name, key], inline(value));
    }
    for (const mount of container.mounts) {
      file.addIn(["services", name, "volumes"], inline(serviceVolume(mount)));
      if ("volume" in mount) file.setIn(["volumes", mount.volume], null);
    }
  }
  file.setIn(["services", "control", "secrets"], inline(secrets));
  for (const name of secrets) file.setIn(["secrets", name], inline({ environment: name }));
  if (spec.proxy.uplink) file.setIn(["networks", "uplink"], inline({ name: spec.proxy.uplink, external: true }));
  return file.toString({ lineWidth: 120, nullStr: "", flowCollectionPadding: false });
}

/** The command is left out, since Compose's containers start through wrappers that the template names. */
function serviceSettings(container: ContainerSpec) {
  const { limits, capabilities, hosts = {}, tmpfs } = container;
  const memory = limits && `${Math.ceil(limits.memory / 2 ** 20)}m`;
  const pairs = (record: Record<string, string>) => Object.entries(record).map(([key, value]) => `${key}:${value}`);
  return {
    image: container.image,
    init: true,
    cap_drop: ["ALL"],
    cap_add: capabilities.length > 0 ? capabilities : undefined,
    security_opt: ["no-new-privileges"],
    logging: { driver: "json-file", options: LOG_OPTIONS },
    dns: container.dns,
    extra_hosts: pairs(hosts).length > 0 ? pairs(hosts) : undefined,
    sysctls: container.sysctls,
    mem_limit: memory,
    memswap_limit: memory,
    cpus: limits?.cpus,
    pids_limit: limits?.pids,
    runtime: limits?.runtime,
    ulimits: container.noCoreDumps && { core: 0 },
    shm_size: container.sharedMemory,
    read_only: container.readOnlyRoot,
    tmpfs: tmpfs && pairs(tmpfs),
  };
}

function serviceVolume(mount: Mount) {
  const target = { target: mount.path, read_only: mount.readOnly };
  if ("hostPath" in mount) return { type: "bind", source: mount.hostPath, ...target };
  return { type: "volume", source: mount.volume, ...target, volume: mount.startsEmpty && { nocopy: true } };
}
