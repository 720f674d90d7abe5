import { readdir, readFile } from "node:fs/promises";
import { assetPath } from "../../assets.js";
import { runnerProgram } from "../runner-program.js";
import type { ServiceSpec } from "../spec.js";
import type { Client } from "./client/connection.js";
import type { Placement, Site } from "./manifests/pods.js";
import { resolveServices } from "./services/images.js";

/** A client, and what the cluster has said about itself. */
export type Cluster = Client & { version: string; architecture: string };

/** A Role for one namespace cannot see the nodes, so they are taken to be like the API server unless the user says. */
export function placementOf({ settings, architecture }: Cluster): Placement {
  return { settings, architecture: settings.nodeSelector?.["kubernetes.io/arch"] ?? architecture };
}

export async function siteOf(cluster: Cluster, wanted: ServiceSpec[] = []): Promise<Site> {
  const placement = placementOf(cluster);
  const services = await resolveServices(wanted, placement.architecture, cluster.env);
  const folder = assetPath("assets/kubernetes/scripts");
  const read = async (name: string) => [name, await readFile(`${folder}/${name}`, "utf8")];
  const scripts = Object.fromEntries(await Promise.all((await readdir(folder)).sort().map(read)));
  return { ...placement, scripts, services, runnerHash: (await runnerProgram()).hash };
}
