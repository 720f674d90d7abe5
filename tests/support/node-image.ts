import { execa } from "execa";
import { assetPath } from "../../src/assets.js";
import { hasImage } from "../../src/engines/docker/client/images.js";
import { pullImage } from "../../src/engines/docker/client/registry.js";
import { engine } from "./docker.js";

/** Makes sure that the engine has an image of this major release of Node: the official one, else a stand-in. */
export async function ensureNodeImage(major: number) {
  const tag = `${major}-trixie-slim`;
  if (await hasImage(engine, `node:${tag}`)) return;
  try {
    for await (const _ of pullImage(engine, { repository: "node", tag }, `node:${tag}`, AbortSignal.timeout(600_000)));
  } catch (cause) {
    if (process.env.DOCKER_HOST?.includes("/sandbox-engine-"))
      await execa(assetPath("scripts/engine"), ["node", `${major}`]);
    else throw new Error(`The engine has no node:${tag}, and cannot pull it.`, { cause });
  }
}
