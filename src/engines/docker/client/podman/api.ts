import * as z from "zod";
import { type Call, type DockerClient, request } from "../connection.js";

/** A call to Podman's own API, for what its copy of Docker's drops or does not tell. */
export function callPodman(client: DockerClient, path: string, call: Call = {}): Promise<unknown> {
  return request(client, `/v4.0.0/libpod${path}`, call);
}

/** Podman puts a registry before a name that has none: Docker Hub where it built the image, and else `localhost`. */
export function shortName({ isPodman }: DockerClient, image: string): string {
  return isPodman ? image.replace(/^(localhost|docker\.io\/library)\//, "") : image;
}

const infoSchema = z.object({
  host: z.object({
    cgroupControllers: z.array(z.string()).nullish(),
    security: z.object({ seccompProfilePath: z.string() }),
  }),
});

/** Through Docker's API, a rootless Podman claims limits that it has no controller for, and then ignores them. */
export async function describePodman(client: DockerClient) {
  const { cgroupControllers, security } = infoSchema.parse(await callPodman(client, "/info")).host;
  const has = (controller: string) => cgroupControllers?.includes(controller) === true;
  return {
    canLimit: { memory: has("memory"), pids: has("pids"), cpus: has("cpu") },
    seccompProfile: security.seccompProfilePath,
  };
}
