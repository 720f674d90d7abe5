import { lineSplitter } from "../../base/lines.js";
import type { Emit } from "../../base/progress.js";
import { ACCESS_LOGS } from "../../egress/access-log.js";
import { PROXY_LOG_FOLDER } from "../containers.js";
import type { Identity } from "../spec.js";
import { copyOut, readFileOut } from "./client/archive.js";
import type { DockerClient } from "./client/connection.js";
import { findContainer } from "./client/containers.js";
import { partName } from "./labels.js";
import { type Reader, startReader } from "./reader.js";

// Docker copies files out of a stopped container too, so these need a reader only where the container is gone.

const MAX_LOG_LINE_BYTES = 64 * 1024;

export async function readStatusFile(
  client: DockerClient,
  id: Identity,
  path: string,
  emit: Emit,
): Promise<string | undefined> {
  const source = await containerOrReader(client, id, "agent", emit);
  try {
    return source && (await readFileOut(client, source.container, path))?.toString();
  } finally {
    await source?.remove();
  }
}

export async function* readProxyLog(client: DockerClient, id: Identity, emit: Emit): AsyncGenerator<string> {
  const source = await containerOrReader(client, id, "proxy", emit);
  if (!source) return;
  try {
    for (const file of ACCESS_LOGS) {
      for await (const { content } of copyOut(client, source.container, `${PROXY_LOG_FOLDER}/${file}`)) {
        const splitter = lineSplitter(MAX_LOG_LINE_BYTES);
        for await (const chunk of content) yield* splitter.push(chunk);
      }
    }
  } finally {
    await source.remove();
  }
}

async function containerOrReader(
  client: DockerClient,
  id: Identity,
  part: "agent" | "proxy",
  emit: Emit,
): Promise<Reader | undefined> {
  const found = await findContainer(client, partName(id, part));
  return found ? { container: found.id, remove: async () => undefined } : startReader(client, id, emit);
}
