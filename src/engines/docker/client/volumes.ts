import * as z from "zod";
import { messageOf } from "../../../base/errors.js";
import { type DockerClient, ignoreStatus, type Labels, labelFilter, request } from "./connection.js";

/** `created` is in milliseconds since the epoch, or NaN where the driver does not say. */
export type Volume = { name: string; labels: Labels; created: number };

/** Creating a volume that exists changes nothing. */
export async function createVolume(client: DockerClient, name: string, labels: Labels): Promise<void> {
  try {
    await client.docker.createVolume({ Name: name, Labels: labels });
  } catch (error) {
    // Podman fails the second of two calls at the same moment.
    if (!/volume already exists/.test(messageOf(error))) throw error;
  }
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

const volumesSchema = z.array(z.object({ Name: z.string(), UsageData: z.object({ Size: z.number() }).nullish() }));
/** From Docker 29 on they are in `VolumeUsage`, and only if the question is verbose. */
const usageSchema = z.object({
  Volumes: volumesSchema.nullish(),
  VolumeUsage: z.object({ Items: volumesSchema.nullish() }).nullish(),
});

/** Bytes by name. The engine walks every volume for this, and some releases refuse while they do so for another. */
export async function volumeSizes(client: DockerClient): Promise<Map<string, number>> {
  const asked = request(client, "/system/df", { query: { type: "volume", verbose: "1" } });
  const { Volumes, VolumeUsage } = usageSchema.parse((await ignoreStatus([409, 500], asked)) ?? {});
  return new Map(
    (VolumeUsage?.Items ?? Volumes ?? []).flatMap(({ Name, UsageData }) =>
      UsageData && UsageData.Size >= 0 ? [[Name, UsageData.Size]] : [],
    ),
  );
}
