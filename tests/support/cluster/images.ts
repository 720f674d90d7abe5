import { planProxyImage } from "../../../src/image/plan.js";
import { build, ensureTemplate } from "../build-images.js";
import { cluster } from "./admin.js";

/** Builds the images of the proxy and the Node template with Docker, and puts them on the cluster's nodes. */
export async function setup() {
  await cluster("load", ...(await Promise.all([planProxyImage().then(build), ensureTemplate("node-24")])));
}
