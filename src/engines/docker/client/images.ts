import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import * as z from "zod";
import type { FileToCopy } from "../../../image/data.js";
import { type DockerClient, ignoreStatus, type Labels } from "./connection.js";

export async function hasImage(client: DockerClient, tag: string): Promise<boolean> {
  return (await ignoreStatus([404], client.docker.getImage(tag).inspect())) !== undefined;
}

/** Gives undefined where the engine has no such image. */
export async function imageLabels(client: DockerClient, tag: string): Promise<Labels | undefined> {
  const image = await ignoreStatus([404], client.docker.getImage(tag).inspect());
  return image && { ...image.Config.Labels };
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

/**
 * Builds with the classic builder, which needs no session with the client, and yields its output in pieces of any size.
 * The engine reports a failed build as one more message in a successful response; here it is thrown.
 */
export async function* buildImage(client: DockerClient, build: Build): AsyncGenerator<string> {
  const archive = pack();
  for (const { name, content, mode } of build.files) archive.entry({ name, mode, mtime: new Date(0) }, content);
  archive.finalize();
  const response = await client.docker.buildImage(Readable.from([await buffer(archive)]), {
    t: build.tag,
    labels: build.labels,
    buildargs: build.args,
    forcerm: true,
    nocache: !build.cache,
    version: "1",
    abortSignal: build.signal,
    ...(build.hostNetwork && { networkmode: "host" }),
  });
  for await (const line of createInterface({ input: response, crlfDelay: Number.POSITIVE_INFINITY })) {
    if (line === "") continue;
    const { stream, status, id, progressDetail, errorDetail } = messageSchema.parse(JSON.parse(line));
    if (errorDetail) throw new Error(errorDetail.message);
    if (stream) yield stream;
    else if (status && !progressDetail?.current) yield `${id ? `${id}: ` : ""}${status}\n`;
  }
}
