import * as z from "zod";
import { type DockerClient, hasStatus, ignoreStatus, type Labels, labelFilter, request } from "./connection.js";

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

/** The ids of the images that any container is made from, whoever's it is. */
export async function imagesInUse(client: DockerClient): Promise<Set<string>> {
  return new Set((await client.docker.listContainers({ all: true })).map(({ ImageID }) => ImageID));
}

export type LabelledNetwork = { id: string; name: string; labels: Labels; created: number };

export async function labelledNetworks(client: DockerClient, labels: Partial<Labels>): Promise<LabelledNetwork[]> {
  const found = await client.docker.listNetworks({ filters: labelFilter(labels) });
  return found.map(({ Id, Name, Labels, Created }) => ({
    id: Id,
    name: Name,
    labels: Labels ?? {},
    created: Date.parse(Created),
  }));
}

/** Never by force. False where a container has come to use it. */
export async function removeImage(client: DockerClient, name: string): Promise<boolean> {
  try {
    await ignoreStatus([404], client.docker.getImage(name).remove());
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    throw error;
  }
}
