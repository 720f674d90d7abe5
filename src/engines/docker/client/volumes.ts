import { type DockerClient, ignoreStatus, type Labels, labelFilter } from "./connection.js";

/** `created` is in milliseconds since the epoch, or NaN where the driver does not say. */
export type Volume = { name: string; labels: Labels; created: number };

/** Creating a volume that exists changes nothing. */
export async function createVolume(client: DockerClient, name: string, labels: Labels): Promise<void> {
  await client.docker.createVolume({ Name: name, Labels: labels });
}

export async function listVolumes(client: DockerClient, labels: Partial<Labels>): Promise<Volume[]> {
  const { Volumes } = await client.docker.listVolumes({ filters: labelFilter(labels) });
  return (Volumes ?? []).map((volume) => ({
    name: volume.Name,
    labels: volume.Labels,
    created: Date.parse("CreatedAt" in volume ? String(volume.CreatedAt) : ""),
  }));
}

export async function removeVolume(client: DockerClient, name: string): Promise<void> {
  await ignoreStatus([404], client.docker.getVolume(name).remove());
}
