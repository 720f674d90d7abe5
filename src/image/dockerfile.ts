import { readFile } from "node:fs/promises";
import { assetPath } from "../assets.js";
import type { Layer } from "./layers.js";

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
