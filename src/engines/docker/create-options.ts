import { randomBytes } from "node:crypto";
import { type ContainerSpec, LOG_OPTIONS, type Mount } from "../containers.js";
import type { Identity } from "../spec.js";
import type { CreateOptions, DockerMount } from "./client/containers.js";
import { type Part, partLabels, partName } from "./labels.js";
import { volumeNamed } from "./volumes.js";

/** Renders one of a sandbox's containers for Docker's API. `network` is a network's name, `none` or `host`. */
export function createOptions(id: Identity, part: Part, spec: ContainerSpec, network: string): CreateOptions {
  const { limits } = spec;
  return {
    name: partName(id, part),
    Image: spec.image,
    Cmd: spec.command,
    User: spec.user,
    Labels: partLabels(id, part),
    HostConfig: {
      Init: true,
      CapDrop: ["ALL"],
      CapAdd: spec.capabilities,
      SecurityOpt: ["no-new-privileges"],
      LogConfig: { Type: "json-file", Config: LOG_OPTIONS },
      NetworkMode: network,
      Dns: spec.dns,
      ExtraHosts: Object.entries(spec.hosts ?? {}).map(([host, address]) => `${host}:${address}`),
      Sysctls: spec.sysctls,
      Memory: limits?.memory,
      MemorySwap: limits?.memory,
      NanoCpus: limits?.cpus && Math.round(limits.cpus * 1e9),
      PidsLimit: limits?.pids,
      Runtime: limits?.runtime,
      Ulimits: spec.noCoreDumps ? [{ Name: "core", Soft: 0, Hard: 0 }] : undefined,
      ShmSize: spec.sharedMemory,
      ReadonlyRootfs: spec.readOnlyRoot,
      Tmpfs: spec.tmpfs,
      Mounts: spec.mounts.map((mount) => dockerMount(id, mount)),
    },
  };
}

/** Makes a container that may exist several times over, and that removes itself when its command ends. */
export function temporary(options: CreateOptions): CreateOptions {
  const name = `${options.name}-${randomBytes(4).toString("hex")}`;
  return { ...options, name, HostConfig: { ...options.HostConfig, AutoRemove: true } };
}

function dockerMount(id: Identity, mount: Mount): DockerMount {
  const target = { Target: mount.path, ReadOnly: mount.readOnly };
  if ("hostPath" in mount) return { Type: "bind", Source: mount.hostPath, ...target };
  // The engine makes a missing volume, and gives it these labels.
  const { name, labels } = volumeNamed(id, mount.volume);
  const VolumeOptions = { NoCopy: mount.startsEmpty ?? false, Labels: labels };
  return { Type: "volume", Source: name, ...target, VolumeOptions };
}
