import type { ContainerCreateOptions, HostConfig, MountSettings } from "dockerode";
import type { Labels } from "./connection.js";

export type CreateOptions = Omit<ContainerCreateOptions, "HostConfig"> & {
  name: string;
  HostConfig?: Omit<HostConfig, "Mounts"> & { Mounts?: DockerMount[] };
};

/** The engine needs none of the volume options that the types of dockerode demand. */
export type DockerMount = Omit<MountSettings, "VolumeOptions"> & {
  VolumeOptions?: { NoCopy: boolean; Labels?: Labels };
};

/** Without `_query` and `_body`, dockerode would also put every option into the URL. */
export function asRequest({ name, ...body }: CreateOptions) {
  return { name, _query: { name }, _body: body };
}
