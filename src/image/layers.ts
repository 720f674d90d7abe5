import { readFile } from "node:fs/promises";
import * as z from "zod";
import { assetPath } from "../assets.js";
import { UsageError } from "../base/errors.js";
import { type Step, stepCacheSchema } from "../wire/setup-step.js";
import { type FileToCopy, parseYaml, readTree } from "./data.js";
import { layerNames } from "./templates.js";

/** A Debian package with an optional version. A trailing "-" is refused, since apt would then remove the package. */
export const DEBIAN_PACKAGE = /^[a-z0-9][a-z0-9+.-]*[a-z0-9+](=[0-9]([A-Za-z0-9.+:~-]*[A-Za-z0-9])?)?$/;

/** An exact version, because the tag stands for the image's content. */
const NPM_PACKAGE = /^(@[a-z0-9][a-z0-9._-]*\/)?[a-z0-9][a-z0-9._-]*@\d+\.\d+\.\d+(-[A-Za-z0-9.-]+)?$/;

const STEPS_FOLDER = "/opt/sandbox/steps";

const layerSchema = z.strictObject({
  description: z.string().optional(),
  /** Built-in layers that come before this one. */
  needs: z.array(z.string()).default([]),
  packages: z.array(z.string().regex(DEBIAN_PACKAGE, "expected a Debian package")).default([]),
  npm: z.array(z.string().regex(NPM_PACKAGE, "expected NAME@X.Y.Z")).default([]),
  /** What the npm packages must bring. The build runs each with `--version`. */
  programs: z.array(z.string().regex(/^[a-z][\w.-]*$/i)).default([]),
  hosts: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  /** Folders to put before the system's in PATH. */
  path: z.array(z.string().regex(/^\/[^:\0]*$/, "expected an absolute path")).default([]),
  steps: z
    .array(
      z.strictObject({
        name: z.string().regex(/^[a-z][a-z0-9-]*$/),
        order: z.number(),
        service: z.boolean().default(false),
        resets: z.boolean().default(false),
        independent: z.boolean().optional(),
        cache: stepCacheSchema.optional(),
      }),
    )
    .default([]),
});

export type Layer = Omit<z.infer<typeof layerSchema>, "steps"> & {
  name: string;
  steps: (Step & { order: number })[];
  /** Dockerfile lines that follow the layer's Debian packages. */
  fragment: string;
  /** A build stage that the fragment copies from. */
  stage?: string;
  /** Where its npm packages go, if not to /usr/local. */
  npmPrefix?: string;
  /** Its step scripts and other files, named as in the build context. */
  files: FileToCopy[];
};

export function loadBase(): Promise<Layer> {
  return readLayer("base", assetPath("images/base"));
}

export async function loadLayer(name: string): Promise<Layer> {
  const names = await layerNames();
  if (!names.includes(name)) {
    throw new UsageError(`there is no layer ${JSON.stringify(name)}: choose from ${names.join(", ")}`);
  }
  return readLayer(name, assetPath(`images/layers/${name}`));
}

async function readLayer(name: string, folder: string): Promise<Layer> {
  return parseLayer(name, folder, await readTree(folder));
}

/** Makes a layer of a folder's files. Any file that is not a step or the layer's definition goes into the build context. */
export function parseLayer(name: string, folder: string, tree: FileToCopy[]): Layer {
  const find = (path: string) => tree.find((file) => file.name === path);
  const layer = parseYaml(`${folder}/layer.yaml`, find("layer.yaml")?.content.toString() ?? "", layerSchema);
  const steps = layer.steps.map((step) => ({ ...step, script: `${STEPS_FOLDER}/${step.name}` }));
  const scripts = steps.map((step) => {
    const file = find(`steps/${step.name}`);
    if (file?.mode === 0o755) return { ...file, name: `files${step.script}` };
    throw new UsageError(`${folder}/steps/${step.name} ${file ? "does not start with #!" : "is missing"}`);
  });
  const others = tree.filter((file) => !/^(layer\.yaml$|Dockerfile$|steps\/)/.test(file.name));
  return {
    ...layer,
    name,
    steps,
    fragment: find("Dockerfile")?.content.toString() ?? "",
    files: [...scripts, ...others],
  };
}

/** The layers in their order, each once and after those that it needs. */
export async function withNeeded(wanted: readonly (string | Layer)[], done: Layer[] = []): Promise<Layer[]> {
  let layers = done;
  for (const item of wanted) {
    if (typeof item === "string" && layers.some(({ name }) => name === item)) continue;
    const layer = typeof item === "string" ? await loadLayer(item) : item;
    layers = [...(await withNeeded(layer.needs, layers)), layer];
  }
  return layers;
}

/** Each layer adds to the one before, so templates that begin alike share those steps in the engine's cache. */
export async function composeDockerfile(layers: Layer[], packages: string[]): Promise<string> {
  const stages = layers
    .filter(({ npm }) => npm.length > 0)
    .map(({ name, npm, programs }) => part("npm-stage", { layer: [name], packages: npm, programs }));
  const body = layers.flatMap(({ name, packages, fragment, npm, npmPrefix = "/usr/local" }) => [
    apt(packages),
    fragment,
    npm.length > 0 ? part("npm-copy", { layer: [name], prefix: [npmPrefix] }) : "",
  ]);
  // These come first, because an ARG for a FROM line has to stand before every stage.
  const ownStages = layers.map(({ stage }) => stage);
  const parts = await Promise.all([...ownStages, ...stages, part("start"), ...body, apt(packages), part("end")]);
  return parts.filter(Boolean).join("\n");
}

async function apt(packages: string[]): Promise<string> {
  return packages.length > 0 ? part("apt", { packages }) : "";
}

/** The words go into a shell line as they are, so the caller has checked them. */
export async function part(name: string, words: Record<string, string[]> = {}): Promise<string> {
  const text = await readFile(assetPath(`images/parts/${name}.Dockerfile`), "utf8");
  return text.replace(/\{\{(\w+)\}\}/g, (placeholder, key: string) => words[key]?.join(" ") ?? placeholder);
}
