import { planProxyImage } from "../../src/image/plan.js";
import { cluster } from "../../tests/support/cluster/admin.js";
import { Namespace } from "../../tests/support/cluster/namespace.js";
import type { Project } from "../../tests/support/project.js";
import { templateImage } from "../measure.js";
import type { Bench } from "../part.js";

/** Sends the sandboxes of a project, whose images Docker has built, to a namespace that goes when the part ends. */
export async function moveToCluster(bench: Bench, project: Project): Promise<Namespace> {
  await cluster("load", await templateImage("node-24"), (await planProxyImage()).tag);
  const namespace = await Namespace.create();
  bench.defer(() => namespace.remove());
  Object.assign(project.env, namespace.env);
  return namespace;
}
