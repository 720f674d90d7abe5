import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../base/format.js";
import { type Check, DEFAULT_CHECK_TIMEOUT_MS } from "../wire/spec.js";
import type { Tree } from "./paths.js";
import type { CheckConfig } from "./schema.js";

/** Fills in the defaults, and gives each check a name of its own. */
export function completeChecks(tree: Tree, given: CheckConfig[]): Check[] {
  const checks = new Map<string, Check>();
  const distinct = new Map(given.map((check) => [JSON.stringify(check), check])).values();
  for (const { run, name: wanted = run, when = [], timeout = DEFAULT_CHECK_TIMEOUT_MS, inferred } of distinct) {
    let name = oneLine(wanted, 60);
    for (let number = 2; checks.has(name); number++) name = `${oneLine(wanted, 60)} (${number})`;
    checks.set(name, {
      name,
      run,
      when: when.map((pattern) => asGlob(tree, pattern)),
      timeout,
      ...(inferred && { inferred }),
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
