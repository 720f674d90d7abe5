import { messageOf } from "../../../base/errors.js";
import { oneLine } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import { DEFAULT_NODE } from "../../../image/versions.js";
import type { DockerClient, Labels } from "../client/connection.js";
import { hasImage } from "../client/images.js";
import { pullImage } from "../client/registry.js";

/** Names the official image from which an image took the project's Node. */
export const NODE_IMAGE_LABEL = "sandbox.node-image";

const DEFAULT_IMAGE = `node:${DEFAULT_NODE}-trixie-slim`;

/**
 * The images of one release. Every release has the first, whose Node also runs on a later Debian. Only those since
 * August 2025 have the second, so it is used where the engine has it and is never pulled.
 */
function imagesOf(release: string): [string, string] {
  return [`node:${release}-slim`, `node:${release}-trixie-slim`];
}

/** The release, then its major release. After these comes the default. */
function choicesFor(release: string): string[] {
  return [...new Set([release, release.replace(/\..*/, "")])].filter((choice) => choice !== DEFAULT_NODE);
}

async function findLocal(client: DockerClient, release: string): Promise<string | undefined> {
  for (const image of imagesOf(release)) if (await hasImage(client, image)) return image;
  return undefined;
}

/** Gives the image that comes closest to the release, of those that the engine has or can pull. */
export async function obtainNodeImage(client: DockerClient, release: string, signal: AbortSignal, emit: Emit) {
  let image = DEFAULT_IMAGE;
  let failure = "";
  for (const choice of choicesFor(release)) {
    try {
      image = (await findLocal(client, choice)) ?? (await pull(client, choice, signal, emit));
      break;
    } catch (error) {
      failure ||= `\nThe pull failed: ${oneLine(messageOf(error).replace(/^\(HTTP code \d+\) [^-]*- /, ""), 200)}`;
    }
  }
  if (failure) emit({ type: "warning", text: describeFallback(release, image) + failure });
  return image;
}

async function pull(client: DockerClient, release: string, signal: AbortSignal, emit: Emit): Promise<string> {
  const [image] = imagesOf(release);
  emit({ type: "info", text: `pulling ${image}` });
  for await (const { status } of pullImage(client, { repository: "node", tag: `${release}-slim` }, image, signal)) {
    emit({ type: "build.output", text: `pulling ${image}: ${status}` });
  }
  return image;
}

/** An image that was built with another release stays, with a warning, until the engine has a closer one. */
export async function keepsNode(client: DockerClient, release: string, labels: Labels, emit: Emit): Promise<boolean> {
  const used = labels[NODE_IMAGE_LABEL] ?? DEFAULT_IMAGE;
  if (imagesOf(release).includes(used)) return true;
  for (const choice of choicesFor(release)) {
    if (imagesOf(choice).includes(used)) break;
    if (await findLocal(client, choice)) return false;
  }
  emit({ type: "warning", text: describeFallback(release, used) });
  return true;
}

function describeFallback(release: string, used: string): string {
  const remedy = `To get it, run \`docker pull ${imagesOf(release)[0]}\` before the next \`up\`.`;
  return `Node ${release} could not be had, so the project runs on the Node of ${used}. ${remedy}`;
}
