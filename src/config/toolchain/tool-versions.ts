import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";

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
