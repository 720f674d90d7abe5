import type { DockerClient } from "./connection.js";

/** The settings of a container on which its walls rest, as the engine has them now. */
export type Confinement = {
  /** The network that it was created on. */
  home: string;
  networks: string[];
  dns: string[];
  isPrivileged: boolean;
  canGainPrivileges: boolean;
  /** Paths on the engine's host that are mounted in it. */
  binds: string[];
  /** All that `docker inspect` shows. */
  inspection: string;
};

export async function inspectConfinement(client: DockerClient, container: string): Promise<Confinement> {
  const found = await client.docker.getContainer(container).inspect();
  const options: string[] = found.HostConfig.SecurityOpt ?? [];
  return {
    home: found.HostConfig.NetworkMode ?? "bridge",
    networks: Object.keys(found.NetworkSettings.Networks),
    dns: found.HostConfig.Dns ?? [],
    isPrivileged: found.HostConfig.Privileged ?? false,
    canGainPrivileges: !options.some((option) => /^no-new-privileges([:=]true)?$/.test(option)),
    binds: found.Mounts.filter(({ Type }) => Type === "bind").map(({ Source }) => Source),
    inspection: JSON.stringify(found),
  };
}
