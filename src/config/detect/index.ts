import { join } from "node:path/posix";
import { count, list, oneLine } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import { detectTemplate, loadTemplate } from "../../image/templates.js";
import type { Config } from "../load.js";
import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";
import type { CheckConfig, Settings } from "../schema.js";
import type { Running } from "../services/built-in.js";
import { detectChecks, inFolder } from "./checks.js";
import { type Ci, readCi, type Taken } from "./ci.js";
import { readScripts } from "./classify.js";
import { type Database, describeDatabases } from "./databases.js";
import { envFileCommands, testVariables } from "./environment.js";
import { openProject, type Project, readEnvFile } from "./files.js";
import { findSubprojects, installCommands, type Subproject } from "./folders.js";
import { shellQuote } from "./job.js";
import { composeFilesOf, findDatabases } from "./services.js";
import { ownTests } from "./tests.js";

/** What the project's own files add to its settings. */
export type Detected = {
  template: string;
  because: string;
  layers: string[];
  env: Record<string, string>;
  setup: string[];
  checks: CheckConfig[];
  /** The names under which the project expects its databases. They lead to the container itself. */
  localHosts: string[];
  composeFiles: string[];
  notices: Progress[];
};

type Stated = Settings & { project?: Settings };

/** Reads how the project is built and tested. Whatever `stated` has is left to it. Nothing is run or written. */
export async function detectProject(
  tree: Tree,
  stated: Stated = {},
  { mount = false, services = [] }: { mount?: boolean; services?: Running[] } = {},
): Promise<Detected> {
  const [project, chosen] = await Promise.all([
    openProject(tree),
    stated.template === undefined ? detectTemplate(tree.root) : { template: stated.template, because: "" },
  ]);
  const given = [...(await loadTemplate(chosen.template)).layers, ...(stated.layers ?? [])];
  if (stated.detect === false) {
    const checks = (await ownTests(project, await readScripts(project), given)).map((run) => ({ run }));
    return { ...chosen, layers: [], env: {}, setup: [], checks, localHosts: [], composeFiles: [], notices: [] };
  }

  const [ci, example] = await Promise.all([readCi(project), readEnvFile(project)]);
  const { found, files } = await findDatabases(project, ci, example, stated.env ?? {}, services);
  const { layers, present, subprojects } = await chooseLayers(project, ci, stated, given, found);
  const databases = found.filter(({ layer }) => present.includes(layer));
  // With a mounted tree and no server, the database is a file of the user's.
  if (mount && databases.length === 0) ci.commands = ci.commands.filter((command) => !loadsData(command));

  const folders = subprojects.map(({ folder }) => folder);
  const checks = stated.checks ?? (await detectChecks(project, ci, present, folders));
  const variables = Object.entries(testVariables(project, ci)).filter(([name]) => stated.env?.[name] === undefined);
  // These would write into a mounted tree.
  const envFiles = mount || stated.setup ? [] : await envFileCommands(project, ci, example);
  const installs = mount ? [] : subprojects.flatMap(installCommands);
  const setup = new Set([...envFiles, ...installs, ...loadingInSetup(ci, checks)]);

  const names = variables.map(([name]) => name);
  const fromCi = checks.filter(({ run }) => !stated.checks && ci.commands.some((each) => inFolder(each) === run));
  const taken = [
    ...describeDatabases(databases),
    names.length > 0 && `${count(names.length, "variable")} (${list(names, 3)})`,
    envFiles.length > 0 && "an env file",
    fromCi.length > 0 && count(fromCi.length, "check"),
  ].filter((part) => part !== false);
  const sources = [...ci.files, ...files, ...(example && envFiles.join().includes(example.path) ? [example.path] : [])];
  if (databases.length > 0) variables.push(["SANDBOX_DATABASES", JSON.stringify(databases)]);
  return {
    ...chosen,
    layers,
    env: Object.fromEntries(variables),
    // That script turns a failure into a warning.
    setup: [...setup].map((command) => `sandbox-try ${shellQuote(command)}`),
    checks,
    localHosts: [...new Set(databases.flatMap(({ hosts }) => hosts))],
    composeFiles: composeFilesOf(project),
    notices: describe(sources, taken, project.skipped),
  };
}

/** The layers to add to those `given`, and the projects in folders that the image can then serve. */
async function chooseLayers(project: Project, ci: Ci, stated: Stated, given: string[], databases: Database[]) {
  const signed = stated.template === undefined ? await layersBySigns(project) : [];
  const isChecked = ({ folder }: Subproject) =>
    stated.checks?.some(({ run }) => run.startsWith(inFolder({ folder, text: "" }))) ?? true;
  const found = (await findSubprojects(project, ci, [...given, ...signed])).filter(isChecked);
  const wanted = [...signed, ...found.flatMap(({ layers }) => layers), ...databases.map(({ layer }) => layer)];
  const missing = [...new Set(wanted)].filter((layer) => !given.includes(layer));
  const layers = stated.project?.layers ? [] : missing;
  const present = [...given, ...layers];
  for (const layer of missing) if (!present.includes(layer)) project.skipped.add(`${layer} (it is not in \`layers\`)`);
  return {
    layers,
    present,
    subprojects: found.filter((each) => each.layers.every((layer) => present.includes(layer))),
  };
}

/** The settings with what was detected beneath them. `checks` stays as stated. */
export function withDetected(config: Config, { layers, env, setup }: Detected): Config {
  return {
    ...config,
    layers: [...(config.layers ?? []), ...layers],
    env: { ...env, ...config.env },
    setup: config.setup ?? setup,
  };
}

/** A layer is called for by a file, or by something in it. */
async function layersBySigns(project: Project): Promise<string[]> {
  const packages = [".", ...(await readScripts(project)).members.keys()].map((folder) => join(folder, "package.json"));
  const signs: [layer: string, paths: string[], sign: RegExp][] = [
    ["python", ["pyproject.toml"], /^/],
    ["go", ["go.mod"], /^/],
    ["playwright", packages, /"(@playwright\/test|playwright(-core)?|puppeteer)"\s*:/],
    ["php-imap", ["composer.json"], /"ext-imap"\s*:/],
  ];
  const layers = new Set<string>();
  for (const [layer, paths, sign] of signs) {
    for (const path of paths) {
      const file = await firstFile(project, [path]);
      if (file && sign.test(file.text)) layers.add(layer);
    }
  }
  return [...layers];
}

function loadsData({ purpose }: Taken): boolean {
  return purpose === "prepare" || purpose === "migrate";
}

/** A migration that a check runs is left to it, unless a later command needs its tables. */
function loadingInSetup(ci: Ci, checks: CheckConfig[]): string[] {
  const commands = ci.commands.filter(loadsData).map(inFolder);
  const checked = new Set(checks.map(({ run }) => run));
  return commands.slice(0, commands.findLastIndex((command) => !checked.has(command)) + 1);
}

function describe(files: string[], taken: string[], skipped: Set<string>): Progress[] {
  const reasons = [...skipped].map((reason) => oneLine(reason, 120));
  const lines = [
    taken.length > 0 && `taken from ${list([...new Set(files)], 3)}: ${taken.join("; ")}`,
    reasons.length > 0 && `not taken: ${list(reasons, 6)}`,
  ];
  return lines.flatMap((text) => (text ? { type: "info", text: text.replace(/\p{C}/gu, "?") } : []));
}
