import { randomBytes } from "node:crypto";
import { messageOf } from "../../../../base/errors.js";
import { PROXY_LOG_FOLDER } from "../../../containers.js";
import { isPartName, LABEL } from "../../labels.js";
import type { DockerClient } from "../connection.js";
import { asRequest, type CreateOptions, type DockerMount } from "../container-options.js";
import { createVolume } from "../volumes.js";
import { callPodman } from "./api.js";
import { withProfile } from "./seccomp.js";

/** Otherwise a container has a link-local address, from which it reaches the engine's host at that of the bridge. */
const NO_IPV6 = {
  "net.ipv6.conf.all.disable_ipv6": "1",
  "net.ipv6.conf.default.disable_ipv6": "1",
  "net.ipv6.conf.lo.disable_ipv6": "0",
};

/** As on Docker, the group `agent` may ping. The doctor could not try ICMP without that. */
const MAY_PING = { "net.ipv4.ping_group_range": "1000 1000" };

/** As on Docker, a port below 1024 needs no capability. The runner has none with which to publish a service's. */
const LOW_PORTS = { "net.ipv4.ip_unprivileged_port_start": "0" };

/** Creates the container that Docker would make of these options, unless one of that name exists. */
export async function createOnPodman(client: DockerClient, given: CreateOptions): Promise<void> {
  // Podman would make a missing volume without its labels.
  const volumes = given.HostConfig?.Mounts?.filter(({ Type }) => Type === "volume") ?? [];
  await Promise.all(
    volumes.map(({ Source, VolumeOptions }) => createVolume(client, Source, VolumeOptions?.Labels ?? {})),
  );

  const options = translate(given);
  // The proxy runs nothing of the agent's.
  if (options.Labels?.[LABEL.part] === "proxy") return create(client, options);
  const name = `${options.name}-profile-${randomBytes(4).toString("hex")}`;
  const Labels = { ...options.Labels, [LABEL.part]: "profile" };
  await withProfile(client, { name, Image: options.Image, Labels }, (path) => {
    const SecurityOpt = [...(options.HostConfig?.SecurityOpt ?? []), `seccomp=${path}`];
    return create(client, { ...options, HostConfig: { ...options.HostConfig, SecurityOpt } });
  });
}

async function create(client: DockerClient, options: CreateOptions): Promise<void> {
  try {
    await client.docker.createContainer(asRequest(options));
  } catch (error) {
    if (!/name is already in use/.test(messageOf(error))) throw error;
  }
}

export function translate(options: CreateOptions): CreateOptions {
  const { Mounts = [], Binds = [], Tmpfs = {}, Sysctls, NetworkMode = "bridge" } = options.HostConfig ?? {};
  const hasOwnNetwork = !/^(host|none|container:.*)$/.test(NetworkMode);
  // `U` gives it to the container's user.
  const tmpfs = Object.entries(Tmpfs).map(([path, flags]) => [path, flags.replace(/uid=\d+,gid=\d+/, "U")]);
  return {
    ...options,
    HostConfig: {
      ...options.HostConfig,
      Mounts: Mounts.filter(({ Type }) => Type !== "volume"),
      Binds: [...Binds, ...Mounts.filter(({ Type }) => Type === "volume").map(volumeBind)],
      Tmpfs: Object.fromEntries(tmpfs),
      Sysctls: {
        ...(hasOwnNetwork && { ...MAY_PING, ...LOW_PORTS }),
        ...(isPartName(NetworkMode) && NO_IPV6),
        ...Sysctls,
      },
    },
  };
}

/** Podman drops a mount's `NoCopy`, but knows it in this older form. */
function volumeBind({ Source, Target, ReadOnly, VolumeOptions }: DockerMount): string {
  // The first container to mount a volume decides its owner, and a member may be quicker than the proxy.
  const isProxyLog = Target === PROXY_LOG_FOLDER && !ReadOnly;
  const flags = [ReadOnly ? "ro" : "rw", VolumeOptions?.NoCopy && "nocopy", isProxyLog && "U"];
  return `${Source}:${Target}:${flags.filter(Boolean).join(",")}`;
}

/** Through Docker's API, Podman would first give the container ten seconds to stop. Named volumes stay. */
export function removeOnPodman(client: DockerClient, name: string): Promise<unknown> {
  const query = { force: "true", timeout: "0", volumes: "true" };
  return callPodman(client, `/containers/${encodeURIComponent(name)}`, { method: "DELETE", query });
}
