import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import writeFileAtomic from "write-file-atomic";
import { explain } from "../../src/base/errors.js";
import { connect } from "../../src/engines/docker/client/connection.js";
import { ensureImage } from "../../src/engines/docker/images/build.js";
import { planAgentImage, planProxyImage } from "../../src/image/plan.js";
import { npmRegistry } from "./environment.js";

/** The tag of a planned image, which is built if it is missing. */
export async function build(plan) {
  const { NODE_EXTRA_CA_CERTS: ca, HTTP_PROXY: http, HTTPS_PROXY: https, NO_PROXY: no } = process.env;
  const network = { cas: ca ? [readFileSync(ca, "utf8")] : [], npmRegistry, proxy: { http, https, no } };
  await ensureImage(await connect(), plan, network, (event) => {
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

/**
 * Builds the images that the tests share, so that files which run side by side do not race to build them. The unit
 * tests run meanwhile, and the others wait for a file that is empty or holds the failure.
 */
export function setup(project: TestProject) {
  if (project.vitest.state.getPaths().length === 1) return;
  const folder = mkdtempSync(join(tmpdir(), "sandbox-images-"));
  const outcome = join(folder, "outcome");
  project.provide("imagesOutcome", outcome);
  const written = buildShared()
    .then(() => "", explain)
    .then((failure) => writeFileAtomic(outcome, failure));
  return () => written.then(() => rmSync(folder, { recursive: true }));
}
