import { createReadStream, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { oneLine } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import {
  DEFAULT_NODE,
  MANAGERS,
  type Manager,
  nodeRelease,
  type Toolchain,
  type Versions,
} from "../../image/versions.js";
import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";
import { isBundledNpm, LOCKFILES, releaseFor, releaseForLockfile } from "./managers.js";
import { ENGINES, type Manifest, OVERRIDE, type Pin, readPackageJson, readPins } from "./pins.js";

type Project = { tree: Tree; manifest: Manifest; pins: Pin[]; notices: Progress[] };

/** Chooses the Node and the package managers for a project's commands, and says why. */
export async function detectToolchain(tree: Tree, overrides: Versions = {}) {
  const manifest = await readPackageJson(tree);
  const project: Project = { tree, manifest, pins: await readPins(tree, manifest, overrides), notices: [] };
  const node = chooseNode(project);
  const managers: Toolchain["managers"] = {};
  for (const manager of MANAGERS.filter((name) => isUsed(project, name))) {
    const release = await chooseManager(project, manager, Number.parseInt(node, 10) || Number(DEFAULT_NODE));
    if (release) managers[manager] = release;
  }
  const env = await relaxedChecks(project, node, managers);
  return { toolchain: { node, managers, env }, notices: project.notices };
}

function chooseNode(project: Project): string {
  const chosen = firstUnderstood(project, "node", nodeRelease);
  if (chosen) project.notices.push({ type: "info", text: `Node: ${chosen.release} (${because(chosen.pin)})` });
  else if (has(project, "package.json")) {
    project.notices.push({ type: "info", text: `Node: ${DEFAULT_NODE} (the project pins none)` });
  }
  return chosen?.release ?? DEFAULT_NODE;
}

/** `engines` alone is no sign of use: projects name other managers there in order to turn them away. */
function isUsed(project: Project, manager: Manager): boolean {
  const isPinned = project.pins.some(({ tool, source }) => tool === manager && source !== ENGINES);
  if (isPinned || has(project, ...LOCKFILES[manager])) return true;
  if (manager === "pnpm") return has(project, "pnpm-workspace.yaml");
  const runsBun = Object.values(project.manifest.scripts).some((line) => /(^|[;&|(] *)bunx? /.test(line));
  return manager === "bun" && (runsBun || has(project, "bunfig.toml"));
}

/** Gives undefined where the project needs no release of ours. */
async function chooseManager(project: Project, manager: Manager, nodeMajor: number): Promise<string | undefined> {
  // Yarn 1 hands over to a release that the project has committed.
  if (manager === "yarn" && (await hasYarnPath(project))) return undefined;
  const lockfile = LOCKFILES[manager].find((path) => has(project, path));
  const preferred = releaseForLockfile(manager, lockfile ? await readStart(project.tree, lockfile) : "");
  const chosen = firstUnderstood(project, manager, (wanted) => releaseFor(manager, wanted, preferred));
  if (manager === "npm" && isBundledNpm(chosen?.pin.wanted ?? "*", nodeMajor)) return undefined;
  const release = chosen?.release ?? preferred;
  const why = chosen ? because(chosen.pin) : lockfile ? `found ${lockfile}` : "the project pins no version";
  project.notices.push({ type: "info", text: `${manager}: ${release} (${why})` });
  return release;
}

function firstUnderstood({ pins, notices }: Project, tool: string, releaseOf: (wanted: string) => string | undefined) {
  for (const pin of pins.filter((one) => one.tool === tool)) {
    const release = releaseOf(pin.wanted);
    if (release) return { pin, release };
    const warning = `${because(pin)} for ${tool}, which is not a version, so it is ignored. Set versions.${tool} in sandbox.yaml.`;
    notices.push({ type: "warning", text: warning });
  }
  return undefined;
}

/** Package managers refuse to work with another version than the pinned one, which an override or a fallback gives. */
async function relaxedChecks(project: Project, node: string, { yarn }: Toolchain["managers"]) {
  const isOverridden = (name: string) => project.pins.some(({ tool, source }) => tool === name && source === OVERRIDE);
  const mayDiffer = node.includes(".") || isOverridden("node");
  // Later releases of Yarn refuse a variable that they do not know.
  const isYarn1 = yarn?.startsWith("1.") === true && !(await hasYarnPath(project));
  return {
    ...(mayDiffer && { npm_config_engine_strict: "false", pnpm_config_engine_strict: "false" }),
    ...(mayDiffer && isYarn1 && { YARN_IGNORE_ENGINES: "true" }),
    ...(isOverridden("pnpm") && {
      npm_config_manage_package_manager_versions: "false",
      pnpm_config_pm_on_fail: "ignore",
    }),
  };
}

/** A lockfile may be very large, and names its format at the top. */
async function readStart({ root }: Tree, path: string): Promise<string> {
  return statSync(join(root, path)).isFile() ? text(createReadStream(join(root, path), { end: 2000 })) : "";
}

async function hasYarnPath({ tree }: Project): Promise<boolean> {
  return /^yarnPath:/m.test((await firstFile(tree, [".yarnrc.yml"]))?.text ?? "");
}

function has({ tree }: Project, ...paths: string[]): boolean {
  return paths.some((path) => existsSync(join(tree.root, path)));
}

function because({ wanted, source }: Pin): string {
  return `${source} asks for ${JSON.stringify(oneLine(wanted, 60))}`;
}
