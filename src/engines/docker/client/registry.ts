import type { DockerClient } from "./connection.js";
import { messagesIn } from "./images.js";
import { encodeForHeader, registryOf } from "./login.js";

export type Reference = { repository: string; tag: string };

/** News of one layer, or with no `id`, of the whole image. */
export type Transfer = { id?: string | undefined; status: string; bytes?: number | undefined };

export function nameOf({ repository, tag }: Reference): string {
  return `${repository}:${tag}`;
}

export async function tagImage(client: DockerClient, local: string, { repository, tag }: Reference): Promise<void> {
  await client.docker.getImage(local).tag({ repo: repository, tag });
}

export async function* pushImage(client: DockerClient, local: string, to: Reference, signal: AbortSignal) {
  const authconfig = await client.login(registryOf(to.repository));
  await tagImage(client, local, to);
  const options = { tag: to.tag, abortSignal: signal, authconfig: { key: encodeForHeader(authconfig) } };
  yield* transfers(await client.docker.getImage(to.repository).push(options));
}

/** `local` is a further name to give it. */
export async function* pullImage(
  client: DockerClient,
  from: Reference,
  local: string | undefined,
  signal: AbortSignal,
) {
  const authconfig = { key: encodeForHeader(await client.login(registryOf(from.repository))) };
  const options = { fromImage: from.repository, tag: from.tag, abortSignal: signal };
  yield* transfers(await client.docker.createImage(authconfig, options));
  if (local === undefined) return;
  const [repo = "", tag] = local.split(":");
  await client.docker.getImage(nameOf(from)).tag({ repo, tag });
}

async function* transfers(response: NodeJS.ReadableStream): AsyncGenerator<Transfer> {
  for await (const { id, status, progressDetail } of messagesIn(response)) {
    if (status) yield { id: progressDetail ? id : undefined, status, bytes: progressDetail?.current };
  }
}
