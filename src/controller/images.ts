import { UsageError } from "../base/errors.js";
import type { Emit } from "../base/progress.js";
import { together } from "../base/together.js";
import { loadConfig } from "../config/load.js";
import { connectEngine } from "../engines/connect.js";
import type { Engine, ImageSource, StoredImage } from "../engines/engine.js";
import { readRequest, type UpOptions } from "./load/request.js";
import { makePlan, type Plan } from "./plan/plan.js";
import type { Context } from "./sandbox/sandbox.js";

/** The plan's notices are left out: they are about a run, and images need no credential. */
async function planImages(options: UpOptions): Promise<Plan> {
  const request = await readRequest({ ...options, flags: { ...options.flags, loop: false } });
  return makePlan({ ...request, config: await loadConfig(request.repository, options.env) });
}

export function imageSource({ imageRepository, walls }: Plan): ImageSource {
  return { repository: imageRepository, network: walls.build };
}

/** Pulls or builds those of the plan's two images that the engine lacks. */
export async function ensureImages({ images }: Engine, plan: Plan, emit: Emit): Promise<void> {
  const source = imageSource(plan);
  await together(images.ensure(plan.images.agent, source, emit), images.ensure(plan.images.proxy, source, emit));
}

/** Returns the names of the two images in the registry. */
export async function pushPlanned(engine: Engine, plan: Plan, emit: Emit): Promise<string[]> {
  const { imageRepository, images } = plan;
  if (!imageRepository) {
    throw new UsageError("there is no repository to push the images to", {
      remedy: "Name one in sandbox.yaml: image: { repository: registry.example.com/team/sandbox }",
    });
  }
  await ensureImages(engine, plan, emit);
  return [
    await engine.images.push(images.agent, imageRepository, emit),
    await engine.images.push(images.proxy, imageRepository, emit),
  ];
}

/** Builds the project's two images, and returns their names. With the cache, one that the engine has stays. */
export async function buildImages(options: UpOptions, { cache }: { cache: boolean }): Promise<string[]> {
  const { emit } = options;
  const { images, walls } = await planImages(options);
  const engine = await connectEngine(options);
  for (const image of [images.agent, images.proxy]) {
    if (cache && (await engine.images.isUpToDate(image, emit)))
      emit({ type: "info", text: `the ${image.title} image is up to date` });
    else await engine.images.build(image, { network: walls.build, cache }, emit);
  }
  return [images.agent.tag, images.proxy.tag];
}

/** Pushes the project's two images, and returns their names in the registry. */
export async function pushImages(options: UpOptions): Promise<string[]> {
  const plan = await planImages(options);
  return pushPlanned(await connectEngine(options), plan, options.emit);
}

export async function findImages(context: Context): Promise<StoredImage[]> {
  return (await connectEngine(context)).images.list();
}
