import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { extract } from "tar-stream";
import { tarOf } from "../../../base/archive.js";
import type { FileToCopy } from "../../../image/data.js";
import { type DockerClient, ignoreStatus } from "./connection.js";

/** Copying follows symlinks and writes as root, so the folder must be one that only root can write. */
export async function copyIn(
  client: DockerClient,
  container: string,
  folder: string,
  files: FileToCopy[],
): Promise<void> {
  await client.docker.getContainer(container).putArchive(await tarOf(files), { path: folder });
}

/** The files at or below a path, one after the other. Works on a stopped container. A missing path has none. */
export async function* copyOut(client: DockerClient, container: string, path: string) {
  const archive = await ignoreStatus([404], client.docker.getContainer(container).getArchive({ path }));
  if (!archive) return;
  const entries = extract();
  archive.on("error", (error) => entries.destroy(error)).pipe(entries);
  try {
    for await (const entry of entries) {
      if (entry.header.type === "file") yield { name: entry.header.name, content: Readable.from(entry) };
      entry.resume();
    }
  } finally {
    // A reader that leaves early would keep the connection, and with it this process, alive.
    if (archive instanceof Readable) archive.destroy();
  }
}

export async function readFileOut(client: DockerClient, container: string, path: string): Promise<Buffer | undefined> {
  let found: Buffer | undefined;
  for await (const { content } of copyOut(client, container, path)) found = await buffer(content);
  return found;
}

export async function hasFile(client: DockerClient, container: string, path: string): Promise<boolean> {
  for await (const _ of copyOut(client, container, path)) return true;
  return false;
}
