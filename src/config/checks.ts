import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { oneLine } from "../base/format.js";
import { assetTable, listsByName } from "../base/tables.js";
import { type Check, DEFAULT_CHECK_TIMEOUT_MS } from "../wire/spec.js";
import type { Tree } from "./paths.js";
import { firstFile, MAKEFILES, readManifest, recipeOf } from "./project-files.js";
import type { CheckConfig } from "./schema.js";

/** Fills in the defaults, and gives each check a name of its own. */
export function completeChecks(tree: Tree, given: CheckConfig[]): Check[] {
  const checks = new Map<string, Check>();
  const distinct = new Map(given.map((check) => [JSON.stringify(check), check])).values();
  for (const check of distinct) {
    const { run, name: wanted = run, when = [], timeout = DEFAULT_CHECK_TIMEOUT_MS, inferred } = check;
    let name = oneLine(wanted, 60);
    for (let number = 2; checks.has(name); number++) name = `${oneLine(wanted, 60)} (${number})`;
    checks.set(name, {
      name,
      run,
      when: when.map((pattern) => asGlob(tree, pattern)),
      timeout,
      ...(inferred && { inferred }),
      ...(check.in && { in: check.in }),
    });
  }
  return [...checks.values()];
}

/** Reads a pattern as it is meant: a folder is all below it, and `*.php` is at any depth, as in .gitignore. */
export function asGlob(tree: Tree, pattern: string): string {
  const { root } = tree;
  if (pattern.startsWith("!")) return `!${asGlob(tree, pattern.slice(1))}`;
  if (/^\*(?!\*)[^/]*$/.test(pattern)) return `**/${pattern}`;
  const path = pattern.replace(/^\.?\//, "");
  if (path === "" || path === ".") return "**";
  const isFolder = path.endsWith("/") || (existsSync(join(root, path)) && statSync(join(root, path)).isDirectory());
  return isFolder ? `${path.replace(/\/$/, "")}/**` : path;
}

const toolFiles = assetTable("tool-files", listsByName);

/** After these words comes a script or a config, where other arguments are the code under test. */
const TAKES_FILE = /^(|sh|bash|node|tsx|php|python3?|source|\.|-c|--config|--configuration)$/;

/** The scripts and configs of the checks' commands, followed through make, npm and Composer. */
export async function filesOfChecks(tree: Tree, checks: Check[]): Promise<string[]> {
  const [makefile, npm, composer] = await Promise.all([
    firstFile(tree, MAKEFILES),
    readManifest(tree, "package.json"),
    readManifest(tree, "composer.json"),
  ]);
  const scriptOf = (tool: string, name: string) => {
    if (tool === "make") return recipeOf(makefile?.text ?? "", name);
    const scripts = tool === "composer" ? composer.scripts : /^(p?npm|yarn|bun)$/.test(tool) ? npm.scripts : {};
    return Object.hasOwn(scripts, name) ? scripts[name] : undefined;
  };

  const filesByTool = new Map(Object.entries(toolFiles()));
  const files = new Set<string>();
  const lines = new Set(checks.map(({ run }) => run));
  for (const line of lines) {
    for (const command of line.split(/[;&|()\n]+/)) {
      const words = command.replace(/^\s*@?(\w+=\S*\s+)*/, "").match(/[^\s"'=]+/g) ?? [];
      words.forEach((word, index) => {
        for (const file of filesByTool.get(posix.basename(word)) ?? []) files.add(file);
        if (TAKES_FILE.test(words[index - 1] ?? "") && isOwnFile(tree, word)) files.add(posix.normalize(word));
        const script = scriptOf(words[0] ?? "", word);
        if (script) lines.add(script);
      });
    }
  }
  return [...files];
}

function isOwnFile({ root }: Tree, word: string): boolean {
  if (/^(\/|\.\.\/|vendor\/|node_modules\/)/.test(posix.normalize(word))) return false;
  return existsSync(join(root, word)) && statSync(join(root, word)).isFile();
}
