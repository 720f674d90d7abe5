import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import writeFileAtomic from "write-file-atomic";
import { explain } from "../../src/base/errors.js";
import { connect } from "../../src/engines/docker/client/connection.js";
import { hasImage, messagesIn } from "../../src/engines/docker/client/images.js";
import { ensureImage } from "../../src/engines/docker/images/build.js";
import { planAgentImage, planProxyImage } from "../../src/image/plan.js";
import { buildNetwork } from "./environment.js";

/** scripts/engine sets this for the engines that take the shared images from the default one. */
const { IMAGES_FROM } = process.env;

/** The tag of a planned image, which is built if it is missing. */
export async function build(plan) {
  return buildOn(await connect(), plan);
}

async function buildOn(client, plan) {
  await ensureImage(client, plan, buildNetwork(), (event) => {
    if (event.type === "build.step") console.error(`${event.image}: step ${event.step} of ${event.steps}`);
  });
  return plan.tag;
}

/** The tag of a template's image, which is built if it is missing. */
export async function ensureTemplate(template: string): Promise<string> {
  return build(await planAgentImage({ template, layers: [], packages: [] }));
}

async function buildShared() {
  const buildTemplates = async () => {
    // In this order, as the second starts with the first one's layers.
    for (const template of ["node-24", "php-8.4"]) await ensureTemplate(template);
  };
  await Promise.all([planProxyImage().then(build), buildTemplates()]);
}

/** Copying the PHP image takes a minute, so that is done only if a file names it. */
async function copyShared(files: string[]) {
  const [from, to] = await Promise.all([connect({ ...process.env, DOCKER_HOST: IMAGES_FROM }), connect()]);
  const needsPhp = files.some((file) => readFileSync(file, "utf8").includes("php-8.4"));
  const templates = ["node-24", ...(needsPhp ? ["php-8.4"] : [])];
  const plans = [
    planProxyImage(),
    ...templates.map((template) => planAgentImage({ template, layers: [], packages: [] })),
  ];
  for (const plan of await Promise.all(plans)) {
    if (await hasImage(to, plan.tag)) continue;
    const archive = await from.docker.getImage(await buildOn(from, plan)).get();
    for await (const { stream } of messagesIn(await to.docker.loadImage(archive, { quiet: true })))
      console.error(stream?.trim());
  }
}

/**
 * Builds the images that the tests share, so that files which run side by side do not race to build them. The unit
 * tests run meanwhile, and the others wait for a file that is empty or holds the failure.
 */
export function setup(project: TestProject) {
  const files = project.vitest.state.getPaths();
  if (files.length === 1 && !IMAGES_FROM) return;
  const folder = mkdtempSync(join(tmpdir(), "sandbox-images-"));
  const outcome = join(folder, "outcome");
  project.provide("imagesOutcome", outcome);
  const written = (IMAGES_FROM ? copyShared(files) : buildShared())
    .then(() => "", explain)
    .then((failure) => writeFileAtomic(outcome, failure));
  return () => written.then(() => rmSync(folder, { recursive: true }));
}
