import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { assetPath } from "../assets.js";
import { UsageError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import type { Step } from "../wire/setup-step.js";
import { contextFile, type FileToCopy, readTree } from "./data.js";
import { composeDockerfile, DEBIAN_PACKAGE, type Layer, loadBase, withNeeded } from "./layers.js";
import { loadTemplate } from "./templates.js";
import { DEFAULT_NODE, type Toolchain, toolchainLayers, type Versions, versionLayers } from "./versions.js";

export type ImagePlan = {
  /** Ends in a hash of the files and labels. */
  tag: string;
  /** What to call the image in a message. */
  title: string;
  labels: Record<string, string>;
  /** The build context, with the Dockerfile. */
  files: FileToCopy[];
  /** The release of Node that the build takes from an official image, for the project's commands. */
  node?: string;
};

export type AgentImagePlan = ImagePlan & { hosts: string[]; env: Record<string, string>; steps: Step[] };

export type ImageChoice = {
  template: string;
  /** The name of a built-in layer, or one of the user's own. */
  layers: readonly (string | Layer)[];
  packages: readonly string[];
  versions?: Versions | undefined;
  toolchain?: Toolchain;
};

const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export async function planAgentImage(choice: ImageChoice): Promise<AgentImagePlan> {
  const template = await loadTemplate(choice.template);
  const packages = [...new Set(choice.packages.map(checkPackage))].sort();
  const chosen = await withNeeded([...template.layers, ...choice.layers]);
  const added = chosen.map(({ name }) => name).filter((name) => !template.layers.includes(name));
  const pinned = [await loadBase(), ...chosen];
  const { toolchain = { node: DEFAULT_NODE, managers: {}, env: {} } } = choice;
  const layers = [
    ...pinned,
    ...(await versionLayers(pinned, choice.versions ?? {})),
    ...(await toolchainLayers(pinned, toolchain)),
  ];
  const dockerfile = contextFile("Dockerfile", await composeDockerfile(layers, packages));
  const path = layers.flatMap((layer) => layer.path);
  return {
    ...planImage(template.name, [template.name, ...added].join(" + "), [dockerfile, ...filesOf(layers)]),
    ...(toolchain.node !== DEFAULT_NODE && { node: toolchain.node }),
    hosts: [...new Set(layers.flatMap((layer) => layer.hosts))],
    env: {
      ...(path.length > 0 && { PATH: [...path, SYSTEM_PATH].join(":") }),
      ...Object.fromEntries(layers.flatMap((layer) => Object.entries(layer.env))),
      ...toolchain.env,
    },
    steps: layers
      .flatMap((layer) => layer.steps)
      .sort((a, b) => a.order - b.order)
      .map(({ order: _, ...step }) => step),
  };
}

/** All layers share one build context. */
function filesOf(layers: Layer[]): FileToCopy[] {
  const owners = new Map<string, string>();
  for (const layer of layers) {
    for (const { name } of layer.files) {
      const other = owners.get(name);
      if (other)
        throw new UsageError(`the layers ${other} and ${layer.name} both bring ${name}`, { remedy: "Rename one." });
      owners.set(name, layer.name);
    }
  }
  return layers.flatMap((layer) => layer.files);
}

/** Gives a pulled image its own tag, so that no other project mistakes it for one that was built here. */
export function fromRepository<Plan extends ImagePlan>(plan: Plan, repository: string | undefined): Plan {
  if (!repository) return plan;
  return { ...plan, tag: `${plan.tag}-from-${sha256(repository).slice(0, 16)}` };
}

/** One repository holds all of a team's images. A hash says nothing of the processor, so the tag there does. */
export function registryTag(localTag: string, architecture: string): string {
  return `${localTag.replace(/^sandbox-|-from-\w+$/g, "").replace(":", "-")}-${architecture}`;
}

export async function planProxyImage(): Promise<ImagePlan> {
  return planImage("proxy", "proxy", await readTree(assetPath("proxy")));
}

/** An image that can read any sandbox's volumes. No config goes into it, so a broken one does not stand in the way. */
export async function planReaderImage(): Promise<ImagePlan> {
  const dockerfile = await readFile(assetPath("images/reader/Dockerfile"));
  return {
    tag: `sandbox-reader:${sha256(dockerfile).slice(0, 16)}`,
    title: "reader",
    labels: { "sandbox.format": "1" },
    files: [contextFile("Dockerfile", dockerfile)],
  };
}

function planImage(name: string, title: string, unsorted: FileToCopy[]): ImagePlan {
  const labels = { "sandbox.format": "1" };
  const files = [...unsorted].sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  const hash = createHash("sha256").update(JSON.stringify(labels));
  for (const file of files) hash.update(`\0${file.name}\0${Buffer.byteLength(file.content)}\0`).update(file.content);
  return { tag: `sandbox-${name}:${hash.digest("hex").slice(0, 16)}`, title, labels, files };
}

function checkPackage(name: string): string {
  if (DEBIAN_PACKAGE.test(name)) return name;
  throw new UsageError(`${JSON.stringify(name)} in "packages" is not the name of a Debian package`, {
    remedy: "Give one name per item, in lower-case letters, digits and + - . such as ffmpeg, or NAME=VERSION.",
  });
}
