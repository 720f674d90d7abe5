import { Readable } from "node:stream";
import * as z from "zod";
import { wholeLines } from "../../../base/lines.js";
import type { StoredImage } from "../../engine.js";
import { type DockerClient, hasStatus, ignoreStatus, type Labels, labelFilter } from "./connection.js";
import { shortName } from "./podman/api.js";

/** Gives undefined where the engine has no such image. */
export async function findImage(client: DockerClient, name: string) {
  const image = await ignoreStatus([404], client.docker.getImage(name).inspect());
  return image && { id: image.Id, labels: { ...image.Config.Labels } };
}

export async function hasImage(client: DockerClient, name: string): Promise<boolean> {
  return (await findImage(client, name)) !== undefined;
}

export async function imageId(client: DockerClient, name: string): Promise<string | undefined> {
  return (await findImage(client, name))?.id;
}

const messageSchema = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  id: z.string().optional(),
  progressDetail: z.object({ current: z.number().optional() }).nullish(),
  aux: z.unknown().optional(),
  errorDetail: z.object({ message: z.string() }).optional(),
});

/** The engine reports a failed build, pull or push as one more message in a successful response; here it is thrown. */
export async function* messagesIn(input: NodeJS.ReadableStream) {
  for await (const line of wholeLines(Readable.from(input))) {
    if (line.trim() === "") continue;
    const { errorDetail, ...message } = messageSchema.parse(JSON.parse(line));
    if (errorDetail) throw new Error(errorDetail.message);
    yield message;
  }
}

export async function listImages(client: DockerClient, labels: Labels): Promise<StoredImage[]> {
  const found = await client.docker.listImages({ filters: labelFilter(labels) });
  return found.map(({ Id, RepoTags, Size, Created }) => ({
    id: Id,
    names: (RepoTags ?? []).filter((name) => name !== "<none>:<none>").map((name) => shortName(client, name)),
    bytes: Size,
    created: Created * 1000,
  }));
}

/** The ids of the images that any container is made from, whoever's it is. */
export async function imagesInUse(client: DockerClient): Promise<Set<string>> {
  return new Set((await client.docker.listContainers({ all: true })).map(({ ImageID }) => ImageID));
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
