import { loadConfig } from "../config/load.js";
import { connect } from "../engines/docker/client/connection.js";
import { listImages, type StoredImage } from "../engines/docker/client/registry.js";
import { isUpToDate, makeImage } from "../engines/docker/images/build.js";
import { FORMAT, LABEL } from "../engines/docker/labels.js";
import { makePlan, type Plan } from "./plan/plan.js";
import { readRequest, type UpOptions } from "./plan/request.js";
import { pushPlanned } from "./sandbox/apply.js";
import type { Place } from "./sandbox/sandbox.js";

/** The plan's notices are left out: they are about a run, and images need no credential. */
async function planImages(options: UpOptions): Promise<Plan> {
  const request = await readRequest({ ...options, flags: { ...options.flags, loop: false } });
  return makePlan({ ...request, config: await loadConfig(request.repository, options.env) });
}

/** Builds the project's two images, and gives their names. With the cache, one that the engine has stays. */
export async function buildImages(options: UpOptions, { cache }: { cache: boolean }): Promise<string[]> {
  const { images, walls } = await planImages(options);
  const engine = await connect(options.env);
  for (const image of [images.agent, images.proxy]) {
    if (cache && (await isUpToDate(engine, image, options.emit))) {
      options.emit({ type: "info", text: `the ${image.title} image is up to date` });
    } else await makeImage(engine, image, { network: walls.build, cache }, options.emit);
  }
  return [images.agent.tag, images.proxy.tag];
}

/** Pushes the project's two images, and gives their names in the registry. */
export async function pushImages(options: UpOptions): Promise<string[]> {
  const plan = await planImages(options);
  return pushPlanned(await connect(options.env), plan, options.emit);
}

/** The images that sandbox has built or pulled on this engine, for any project, newest first. */
export async function findImages({ env }: Place): Promise<StoredImage[]> {
  const all = await listImages(await connect(env), { [LABEL.format]: FORMAT });
  return all.filter(({ names }) => names.length > 0).sort((a, b) => b.created - a.created);
}
