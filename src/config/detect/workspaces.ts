import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import type { Tree } from "../paths.js";
import { type Manifest, readManifest } from "../project-files.js";
import { itemsOf, type Project, readYamlFile, someText } from "./files.js";

/** The folders of the packages that the root's package manager installs. */
export async function workspaceFolders(project: Project): Promise<string[]> {
  const pnpm = z.object({ packages: itemsOf(someText) }).safeParse(await readYamlFile(project, "pnpm-workspace.yaml"));
  const given = pnpm.data?.packages ?? (await readManifest(project, "package.json")).workspaces;
  const globs = given
    .map((glob) => glob.replace(/^(!?)\.\/|\/$/g, "$1"))
    .filter((glob) => /^!?[^!]/.test(glob) && glob.length < 200);
  const ignore = globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : []));
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const isMember = picomatch(wanted, { ignore });
  const folders = [...project.tracked].flatMap((path) => (path.endsWith("/package.json") ? posix.dirname(path) : []));
  return folders.filter((folder) => isMember(folder));
}

/** A folder of the project, as a project of its own. */
export function within(project: Project, folder: string): Project {
  if (folder === ".") return project;
  const below = [...project.tracked].flatMap((path) =>
    path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : [],
  );
  return { ...project, root: join(project.root, folder), tracked: new Set(below) };
}

export function nodeManager({ root }: Tree, { packageManager }: Manifest): string {
  const locks = {
    pnpm: ["pnpm-lock.yaml"],
    yarn: ["yarn.lock"],
    bun: ["bun.lock", "bun.lockb"],
    npm: ["package-lock.json"],
  };
  const has = (file: string) => existsSync(join(root, file));
  const locked = Object.entries(locks).flatMap(([manager, files]) => (files.some(has) ? manager : []));
  const declared = Object.keys(locks).find((manager) => packageManager.startsWith(`${manager}@`));
  const usual = has("pnpm-workspace.yaml") ? "pnpm" : "npm";
  return locked.find((manager) => manager === declared) ?? locked[0] ?? declared ?? usual;
}

/** The scripts of each of those packages, by its folder. */
export async function workspaceScripts(project: Project): Promise<Map<string, Manifest["scripts"]>> {
  const scripts = new Map<string, Manifest["scripts"]>();
  for (const folder of await workspaceFolders(project)) {
    const place = { ...project, root: join(project.root, folder) };
    scripts.set(folder, (await readManifest(place, "package.json")).scripts);
  }
  return scripts;
}
