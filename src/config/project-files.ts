import * as z from "zod";
import { decodeText } from "../backlog/files/text.js";
import { UsageError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { locate, readLocated, type Tree } from "./paths.js";

// What detection reads of a project. Mending a broken manifest may be the first task, so it only yields nothing.

const MAX_BYTES = 4 * 2 ** 20;
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

const table = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value).catch({});
const manifestSchema = z.object({
  /** Composer's may be a list of lines. */
  scripts: table(z.union([z.string(), z.array(z.string()).transform((lines) => lines.join("\n"))])),
  "require-dev": table(z.string()),
  require: table(z.string()),
  dependencies: table(z.string()),
  devDependencies: table(z.string()),
  packageManager: z.string().catch(""),
  workspaces: z
    .union([z.array(z.string()), z.object({ packages: z.array(z.string()) }).transform(({ packages }) => packages)])
    .catch([]),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** The path and text of the first of these files that can be read. */
export async function firstFile(tree: Tree, paths: string[]): Promise<{ path: string; text: string } | undefined> {
  for (const path of paths) {
    try {
      const file = await locate(tree, path, path);
      if (file && !file.isFolder)
        return { path: file.real, text: decodeText(await readLocated(tree, file, MAX_BYTES), path) };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
    }
  }
  return undefined;
}

export async function readManifest(tree: Tree, path: "package.json" | "composer.json"): Promise<Manifest> {
  const file = await firstFile(tree, [path]);
  return manifestSchema.safeParse(parseJson(file?.text ?? "{}")).data ?? manifestSchema.parse({});
}

function rulesOf(makefile: string, target: string): RegExpExecArray[] {
  const rules = makefile.replaceAll("\r", "").matchAll(/^([^\s#:=][^#:=\n]*)::?(?![:=])(.*)((?:\n\t.*)*)/gm);
  return [...rules].filter(([, targets = ""]) => targets.split(/\s+/).includes(target));
}

/** The lines that make runs for a target, or undefined where there is no such target. */
export function recipeOf(makefile: string, target: string): string | undefined {
  const rules = rulesOf(makefile, target);
  return rules.length > 0 ? rules.map(([, , , recipe]) => recipe).join("") : undefined;
}

export function prerequisitesOf(makefile: string, target: string): string[] {
  return rulesOf(makefile, target).flatMap(([, , names = ""]) => names.replace(/#.*/, "").match(/[^\s|]+/g) ?? []);
}
