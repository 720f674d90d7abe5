import { Readable } from "node:stream";
import * as z from "zod";
import { tarOf } from "../../../base/archive.js";
import { wholeLines } from "../../../base/lines.js";
import type { FileToCopy } from "../../../image/data.js";
import type { StoredImage } from "../../engine.js";
import { type DockerClient, hasStatus, ignoreStatus, type Labels, labelFilter } from "./connection.js";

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

export type Build = {
  tag: string;
  files: FileToCopy[];
  labels: Labels;
  args: Record<string, string>;
  hostNetwork: boolean;
  cache: boolean;
  signal: AbortSignal;
};

const messageSchema = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  id: z.string().optional(),
  progressDetail: z.object({ current: z.number().optional() }).nullish(),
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

/** Builds with the classic builder, which needs no session with the client, and yields its output in pieces of any size. */
export async function* buildImage(client: DockerClient, build: Build): AsyncGenerator<string> {
  const context = await tarOf(build.files.map((file) => ({ ...file, mtime: new Date(0) })));
  const response = await client.docker.buildImage(Readable.from([context]), {
    t: build.tag,
    labels: build.labels,
    buildargs: build.args,
    forcerm: true,
    nocache: !build.cache,
    version: "1",
    abortSignal: build.signal,
    ...(build.hostNetwork && { networkmode: "host" }),
  });
  for await (const { stream, status, id, progressDetail } of messagesIn(response)) {
    if (stream) yield stream;
    else if (status && !progressDetail?.current) yield `${id ? `${id}: ` : ""}${status}\n`;
  }
}

export async function listImages(client: DockerClient, labels: Labels): Promise<StoredImage[]> {
  const found = await client.docker.listImages({ filters: labelFilter(labels) });
  return found.map(({ Id, RepoTags, Size, Created }) => ({
    id: Id,
    names: (RepoTags ?? []).filter((name) => name !== "<none>:<none>"),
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
