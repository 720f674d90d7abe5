import { assetPath } from "../../src/assets.js";
import { ensureImage } from "../../src/engines/docker/images/build.js";
import { readTree } from "../../src/image/data.js";
import { engine } from "./docker.js";

/** The password of the registry's one user, `team`. */
export const PASSWORD = "made:up?>~password";

/** Builds the image of a real registry that asks for a login, and gives its tag. */
export async function registryImage() {
  const plan = { tag: "sandbox-test-registry:2", title: "registry", labels: {} };
  const files = await readTree(assetPath("tests/fixtures/registry"));
  await ensureImage(engine, { ...plan, files }, { cas: [] }, () => undefined);
  return plan.tag;
}
