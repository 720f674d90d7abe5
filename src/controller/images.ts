import { UsageError } from "../base/errors.js";
import type { Emit } from "../base/progress.js";
import { together } from "../base/together.js";
import { connectEngine } from "../engines/connect.js";
import type { Engine, ImageSource, StoredImage } from "../engines/engine.js";
import { type LoadedProject, loadProject } from "./load/project.js";
import { readRequest, type UpCall } from "./load/request.js";
import type { Context } from "./sandbox/sandbox.js";

/** Images need no backlog and no credential, just as a sandbox that is only set up needs none. */
async function loadForImages(options: UpCall): Promise<LoadedProject> {
  return loadProject({ ...(await readRequest(options)), job: "setup" });
}

export function imageSource({ config, secrets }: LoadedProject): ImageSource {
  return { repository: config.image?.repository, network: secrets.build };
}

/** Pulls or builds those of the project's two images that the engine lacks. */
export async function ensureImages({ images }: Engine, project: LoadedProject, emit: Emit): Promise<void> {
  const source = imageSource(project);
  await together(images.ensure(project.images.agent, source, emit), images.ensure(project.images.proxy, source, emit));
}

/** Returns the names of the two images in the registry. */
export async function pushProjectImages(engine: Engine, project: LoadedProject, emit: Emit): Promise<string[]> {
  const { images, config } = project;
  const imageRepository = config.image?.repository;
  if (!imageRepository) {
    throw new UsageError("there is no repository to push the images to", {
      remedy: "Name one in sandbox.yaml: image: { repository: registry.example.com/team/sandbox }",
    });
  }
  await ensureImages(engine, project, emit);
  return [
    await engine.images.push(images.agent, imageRepository, emit),
    await engine.images.push(images.proxy, imageRepository, emit),
  ];
}

/** Builds the project's two images, and returns their names. With the cache, one that the engine has stays. */
export async function buildImages(options: UpCall, { cache }: { cache: boolean }): Promise<string[]> {
  const { emit } = options;
  const { images, secrets } = await loadForImages(options);
  const engine = await connectEngine(options);
  for (const image of [images.agent, images.proxy]) {
    if (cache && (await engine.images.isUpToDate(image, emit)))
      emit({ type: "info", text: `the ${image.title} image is up to date` });
    else await engine.images.build(image, { network: secrets.build, cache }, emit);
  }
  return [images.agent.tag, images.proxy.tag];
}

/** Pushes the project's two images, and returns their names in the registry. */
export async function pushImages(options: UpCall): Promise<string[]> {
  const project = await loadForImages(options);
  return pushProjectImages(await connectEngine(options), project, options.emit);
}

/** Undefined on an engine that keeps none of its own. */
export async function findImages(context: Context): Promise<StoredImage[] | undefined> {
  const engine = await connectEngine(context);
  if (!engine.buildsNoImage) return engine.images.list();
  const text = `${engine.name} has its images on its nodes, which cannot be listed from a namespace. For those that you have built: sandbox --engine docker image ls`;
  context.emit({ type: "info", text });
  return undefined;
}
