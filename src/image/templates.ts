import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { assetPath } from "../assets.js";
import { ifPresent, SandboxError, UsageError } from "../base/errors.js";
import { readYaml } from "./data.js";

const templateSchema = z.strictObject({
  description: z.string(),
  layers: z.array(z.string()),
  /** Any one of these files, in the project's root, selects the template. */
  detect: z.array(z.string()).default([]),
  /** Where several match, the highest is chosen. */
  priority: z.number().default(0),
  /** Tried last, and used where nothing matches. */
  fallback: z.boolean().default(false),
});
export type Template = z.infer<typeof templateSchema> & { name: string };

export async function templateNames(): Promise<string[]> {
  const files = await readdir(assetPath("images/templates"));
  return files
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => basename(file, ".yaml"))
    .sort();
}

export async function layerNames(): Promise<string[]> {
  const entries = await readdir(assetPath("images/layers"), { withFileTypes: true });
  return entries
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .sort();
}

export async function loadTemplate(name: string): Promise<Template> {
  const names = await templateNames();
  if (!names.includes(name)) {
    throw new UsageError(`there is no template ${JSON.stringify(name)}: choose one of ${names.join(", ")}`);
  }
  return { name, ...(await readYaml(assetPath(`images/templates/${name}.yaml`), templateSchema)) };
}

export async function detectTemplate(root: string): Promise<{ template: string; because: string }> {
  const templates = await Promise.all((await templateNames()).map(loadTemplate));
  templates.sort((a, b) => b.priority - a.priority);
  const fallback = templates.find((template) => template.fallback);
  if (!fallback) throw new SandboxError(`no template in ${assetPath("images/templates")} has "fallback: true"`);
  for (const { name, detect } of [...templates.filter((template) => template !== fallback), fallback]) {
    for (const file of detect) {
      if (await ifPresent(stat(join(root, file)))) return { template: name, because: `found ${file}` };
    }
  }
  return { template: fallback.name, because: "no other template matches" };
}
