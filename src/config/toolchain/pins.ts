import { parse } from "jsonc-parser";
import * as z from "zod";
import type { Tool, Versions } from "../../image/versions.js";
import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";

/** A version, range or alias as the project wrote it, and where. */
export type Pin = { tool: string; wanted: string; source: string };

export const OVERRIDE = "sandbox.yaml";
export const ENGINES = "engines in package.json";

const table = z.record(z.string(), z.string().catch("")).catch({});
const engine = z.object({ name: z.string(), version: z.string().catch("*") });
const engines = z.union([z.array(engine), engine.transform((one) => [one])]).catch([]);
const manifestSchema = z.object({
  packageManager: z.string().catch(""),
  devEngines: z.object({ runtime: engines, packageManager: engines }).catch({ runtime: [], packageManager: [] }),
  volta: table,
  engines: table,
  scripts: table,
});
export type Manifest = z.infer<typeof manifestSchema>;

const VERSION_FILES: [string, Tool][] = [
  [".nvmrc", "node"],
  [".node-version", "node"],
  [".bun-version", "bun"],
];

/** Mending a broken package.json may be the first task, so what cannot be read in it pins nothing. */
export async function readPackageJson(tree: Tree): Promise<Manifest> {
  const file = await firstFile(tree, ["package.json"]);
  return manifestSchema.safeParse(parse(file?.text ?? "{}")).data ?? manifestSchema.parse({});
}

/** Every pin of the project. Of two for the same tool, the earlier one counts. */
export async function readPins(tree: Tree, manifest: Manifest, overrides: Versions): Promise<Pin[]> {
  const from = (source: string, pairs: Iterable<[string, string | undefined]>): Pin[] =>
    [...pairs].flatMap(([tool, wanted]) =>
      wanted?.trim() ? { tool: tool === "nodejs" ? "node" : tool, wanted: wanted.trim(), source } : [],
    );
  const files = await Promise.all(
    VERSION_FILES.map(async ([path, tool]) => {
      // nvm also allows lines of the form KEY=VALUE.
      const words = (await readVersionFile(tree, path)).find((line) => !/^\w+\s*=/.test(line.join(" ")));
      return from(path, [[tool, words?.join(" ")]]);
    }),
  );
  const [, manager = "", version] = /^\^?(\w+)@([^+]*)/.exec(manifest.packageManager.trim()) ?? [];
  const { runtime, packageManager } = manifest.devEngines;
  const devEngines = [...runtime, ...packageManager].map(({ name, version }): [string, string] => [name, version]);
  return [
    ...from(OVERRIDE, Object.entries(overrides)),
    ...from("packageManager in package.json", [[manager, version]]),
    ...files.flat(),
    ...from(".tool-versions", await readToolVersions(tree)),
    ...from("volta in package.json", Object.entries(manifest.volta)),
    ...from("devEngines in package.json", devEngines),
    ...from(ENGINES, Object.entries(manifest.engines)),
  ].filter(({ wanted }) => wanted !== "system");
}

/** The words on each line of a version file that has any. A `#` starts a comment. */
export async function readVersionFile(tree: Tree, path: string): Promise<string[][]> {
  const text = (await firstFile(tree, [path]))?.text ?? "";
  return text
    .split(/[\r\n]+/)
    .map((line) => line.replace(/#.*/, "").trim())
    .flatMap((line) => (line ? [line.split(/\s+/)] : []));
}

/** The version that `.tool-versions` prefers for each tool, by the tool's name there. */
export async function readToolVersions(tree: Tree): Promise<Map<string, string>> {
  const lines = await readVersionFile(tree, ".tool-versions");
  return new Map(lines.flatMap(([tool, version]) => (tool && version ? [[tool, version]] : [])));
}
