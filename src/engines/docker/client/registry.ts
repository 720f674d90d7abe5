import { Readable } from "node:stream";
import * as z from "zod";
import { wholeLines } from "../../../base/lines.js";
import type { StoredImage } from "../../engine.js";
import { type DockerClient, ignoreStatus, type Labels, labelFilter } from "./connection.js";
import { registryOf } from "./login.js";

export type Reference = { repository: string; tag: string };

/** News of one layer, or with no `id`, of the whole image. */
export type Transfer = { id?: string | undefined; status: string; bytes?: number | undefined };

const messageSchema = z.object({
  id: z.string().optional(),
  status: z.string().optional(),
  progressDetail: z.object({ current: z.number().optional() }).nullish(),
  errorDetail: z.object({ message: z.string() }).optional(),
});

export function nameOf({ repository, tag }: Reference): string {
  return `${repository}:${tag}`;
}

export async function tagImage(client: DockerClient, local: string, { repository, tag }: Reference): Promise<void> {
  await client.docker.getImage(local).tag({ repo: repository, tag });
}

export async function* pushImage(client: DockerClient, local: string, to: Reference, signal: AbortSignal) {
  const authconfig = await client.login(registryOf(to.repository));
  await tagImage(client, local, to);
  const options = { tag: to.tag, abortSignal: signal, authconfig: encode(authconfig) };
  yield* transfers(await client.docker.getImage(to.repository).push(options));
}

export async function* pullImage(client: DockerClient, from: Reference, local: string, signal: AbortSignal) {
  const authconfig = encode(await client.login(registryOf(from.repository)));
  const options = { fromImage: from.repository, tag: from.tag, abortSignal: signal };
  yield* transfers(await client.docker.createImage(authconfig, options));
  const [repo = "", tag] = local.split(":");
  await client.docker.getImage(nameOf(from)).tag({ repo, tag });
}

/** The engine wants the URL alphabet, and its padding too. */
function encode(login: object) {
  return { key: Buffer.from(JSON.stringify(login)).toString("base64").replaceAll("+", "-").replaceAll("/", "_") };
}

/** The engine reports a failure as one more message in a successful response; here it is thrown. */
async function* transfers(response: NodeJS.ReadableStream): AsyncGenerator<Transfer> {
  for await (const line of wholeLines(Readable.from(response))) {
    if (line.trim() === "") continue;
    const { id, status, progressDetail, errorDetail } = messageSchema.parse(JSON.parse(line));
    if (errorDetail) throw new Error(errorDetail.message);
    if (status) yield { id: progressDetail ? id : undefined, status, bytes: progressDetail?.current };
  }
}

/** As Go names it: amd64, arm64. */
export async function engineArchitecture(client: DockerClient): Promise<string> {
  return (await client.docker.version()).Arch;
}

export async function imageId(client: DockerClient, name: string): Promise<string | undefined> {
  return (await ignoreStatus([404], client.docker.getImage(name).inspect()))?.Id;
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
