import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { assetTable } from "../../base/tables.js";
import { locate, type Tree } from "../paths.js";
import { firstFile, type Manifest, readManifest, recipeOf } from "../project-files.js";
import { NEEDS_DOCKER, objectionTo, reach, type Scripts, WATCHES } from "./classify.js";
import type { Project } from "./files.js";
import { shellQuote } from "./job.js";
import { nodeManager } from "./workspaces.js";

// The tests and linters that a folder's own manifests name.

const nameList = z.array(z.string());
const usualNames = assetTable(
  "script-names",
  z.object({ lint: nameList, php: nameList, python: nameList, node: nameList }),
);

/** `make test` is taken to run them all. */
export async function ownTests(project: Project, scripts: Scripts, layers: string[]): Promise<string[]> {
  const recipe = recipeOf(scripts.makefile, "test");
  if (recipe !== undefined && !NEEDS_DOCKER.test(recipe)) return ["make test"];
  const byMake = (names: string[]) => fitTargets(scripts, names)[0];
  const commands = await Promise.all([
    byMake(usualNames().php) ?? phpTests(project),
    layers.includes("python") ? (byMake(usualNames().python) ?? pythonTests(project)) : undefined,
    layers.includes("go") && existsSync(join(project.root, "go.mod")) ? "go test ./..." : undefined,
    byMake(usualNames().node) ?? nodeTests(project, scripts),
  ]);
  return commands.filter((run) => run !== undefined);
}

export async function ownLinters(tree: Tree, scripts: Scripts, layers: string[]): Promise<string[]> {
  const targets = fitTargets(scripts, usualNames().lint);
  if (targets.length > 0) return targets;
  const manager = nodeManager(tree, await readManifest(tree, "package.json"));
  return [
    ...usualNames()
      .lint.filter((name) => scripts.composer[name])
      .map((name) => `composer ${name}`),
    ...usualNames()
      .lint.filter((name) => scripts.node[name])
      .map((name) => `${manager} run ${name}`),
    ...(layers.includes("python") && /(^|["'])ruff\b/m.test(await pythonManifests(tree)) ? ["ruff check"] : []),
    ...(layers.includes("go") && existsSync(join(tree.root, "go.mod")) ? ["go vet ./..."] : []),
  ].filter((command) => !objectionTo(command, scripts));
}

export async function ownBuild(tree: Tree, scripts: Scripts): Promise<string[]> {
  const command = `${nodeManager(tree, await readManifest(tree, "package.json"))} run build`;
  return scripts.node.build && !objectionTo(command, scripts) ? [command] : [];
}

function fitTargets(scripts: Scripts, names: string[]): string[] {
  const targets = names.filter((name) => recipeOf(scripts.makefile, name) !== undefined);
  return targets.map((name) => `make ${name}`).filter((command) => !objectionTo(command, scripts));
}

/** The command that builds a Laravel app's assets, without which a test that renders a view fails. */
export async function laravelAssets(tree: Tree): Promise<string | undefined> {
  const manifest = await readManifest(tree, "package.json");
  const hasPlugin = "laravel-vite-plugin" in { ...manifest.dependencies, ...manifest.devDependencies };
  return isLaravel(tree) && hasPlugin && manifest.scripts.build
    ? `${nodeManager(tree, manifest)} run build`
    : undefined;
}

export function isLaravel({ root }: Tree): boolean {
  return existsSync(join(root, "artisan"));
}

async function phpTests(tree: Tree): Promise<string | undefined> {
  const { scripts, "require-dev": tools } = await readManifest(tree, "composer.json");
  if (scripts.test && !NEEDS_DOCKER.test(scripts.test)) return "composer test";
  if (tools["pestphp/pest"]) return "vendor/bin/pest";
  if (!tools["phpunit/phpunit"]) return undefined;
  const isConfigured = await firstFile(tree, ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]);
  return isConfigured ? "vendor/bin/phpunit" : "vendor/bin/phpunit tests";
}

/** All the text in which a Python project may name its tools. */
export async function pythonManifests(tree: Tree): Promise<string> {
  const names = ["pyproject.toml", "requirements.txt", "requirements-dev.txt", "requirements-test.txt"];
  return (await Promise.all(names.map((name) => firstFile(tree, [name])))).map((file) => file?.text ?? "").join("\n");
}

async function pythonTests(tree: Tree): Promise<string | undefined> {
  if (/(^|["'])pytest\b/m.test(await pythonManifests(tree))) return "python -m pytest";
  if (existsSync(join(tree.root, "manage.py"))) return "python manage.py test";
  // unittest fails where it finds no test, and the folder may be another language's.
  const folder = await locate(tree, "tests", "tests");
  const names = folder?.isFolder ? await readdir(join(tree.root, folder.real)) : [];
  return names.some((name) => /^test.*\.py$/.test(name)) ? "python -m unittest discover -s tests" : undefined;
}

function isUsable(script: string | undefined): boolean {
  return (
    !!script?.trim() && !/no tests? specified/i.test(script) && !NEEDS_DOCKER.test(script) && !WATCHES.test(script)
  );
}

async function nodeTests(project: Project, scripts: Scripts): Promise<string | undefined> {
  const manifest = await readManifest(project, "package.json");
  const manager = nodeManager(project, manifest);
  const usable = ["test", "test:ci", "test:run", "test:unit"].filter((name) => isUsable(manifest.scripts[name]));
  // No layer provides Cypress, so a script that does without it comes first.
  const runsCypress = (name: string) =>
    reach(`npm run ${name}`, scripts).some((each) => /\bcypress (run|open)\b/.test(each));
  const script = usable.find((name) => !runsCypress(name)) ?? usable[0];
  // `bun test` is Bun's own runner, whatever the script says.
  if (script) return script === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${script}`;

  const scripted = [...scripts.members].filter(([, { test }]) => test);
  const tested = scripted.flatMap(([folder, { test }]) => (isUsable(test) ? folder : []));
  if (tested.length > 0) return workspaceTests(manager, tested, tested.length === scripted.length, manifest);
  const hasTestFiles = [...project.tracked].some((path) => /[._](test|spec)\.[jt]sx?$/.test(path));
  return manager === "bun" && hasTestFiles ? "bun test" : undefined;
}

/** Where some package has a test script that cannot pass, such as npm's placeholder, the others are named one by one. */
function workspaceTests(manager: string, folders: string[], areAll: boolean, root: Manifest): string {
  const run = `${manager} run test`;
  if (areAll && manager === "pnpm") return "pnpm --recursive run test";
  if (areAll && manager === "npm") return "npm test --workspaces --if-present";
  if (areAll && manager === "bun" && !root.scripts.test) return "bun run --filter '*' test";
  return `for folder in ${folders.map(shellQuote).join(" ")}; do (cd "./$folder" && ${run}) || exit; done`;
}
