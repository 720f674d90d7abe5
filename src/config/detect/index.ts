import { detectTemplate, loadTemplate } from "../../image/templates.js";
import { list, oneLine } from "../../protocol/text.js";
import type { Config } from "../load.js";
import type { Tree } from "../paths.js";
import { firstFile } from "../project-files.js";
import type { CheckConfig, Settings } from "../schema.js";
import { detectChecks, inFolder } from "./checks.js";
import { type Ci, readCi } from "./ci.js";
import { readScripts } from "./classify.js";
import { composeServices } from "./compose.js";
import { type Database, describeDatabases, imageName, layerOf, ofService, ofVariables, settle } from "./databases.js";
import { envFileCommands, testVariables } from "./environment.js";
import { type EnvFile, openProject, type Project, readEnvFile } from "./files.js";
import { findSubprojects, installCommands } from "./folders.js";
import { shellQuote } from "./script.js";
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
  notices: Notice[];
};

type Notice = { type: "info"; text: string };
type Stated = Settings & { project?: Settings };

/** A layer is called for by a file, or by something in it. */
const SIGNS: [layer: string, file: string, sign: RegExp][] = [
  ["python", "pyproject.toml", /^/],
  ["go", "go.mod", /^/],
  ["playwright", "package.json", /"(@playwright\/test|playwright(-core)?)"\s*:/],
  ["php-imap", "composer.json", /"ext-imap"\s*:/],
];
/** Compose files also hold the app itself and tools for people, which are not worth a notice. */
const OTHER_SERVER =
  /mongo(?!-express)|elastic|opensearch|rabbit|kafka|memcache|minio|mssql|oracle|cassandra|clickhouse|cockroach|dynamo|localstack|meili|nats|neo4j|couch/;

/** Reads how the project is built and tested. Whatever `stated` has is left to it. Nothing is run or written. */
export async function detectProject(tree: Tree, stated: Stated = {}, { mount = false } = {}): Promise<Detected> {
  const [project, chosen] = await Promise.all([
    openProject(tree),
    stated.template === undefined ? detectTemplate(tree.root) : { template: stated.template, because: "" },
  ]);
  const given = [...(await loadTemplate(chosen.template)).layers, ...(stated.layers ?? [])];
  if (stated.detect === false) {
    const checks = (await ownTests(project, await readScripts(project), given)).map((run) => ({ run }));
    return { ...chosen, layers: [], env: {}, setup: [], checks, localHosts: [], notices: [] };
  }

  const [ci, example] = await Promise.all([readCi(project), readEnvFile(project)]);
  const { found, files } = await findDatabases(project, ci, example);
  const signed = stated.template === undefined ? await layersBySigns(project) : [];
  const isChecked = (folder: string) =>
    stated.checks?.some(({ run }) => run.startsWith(inFolder({ folder, text: "" }))) ?? true;
  const subprojects = (await findSubprojects(project, ci, [...given, ...signed])).filter(({ folder }) =>
    isChecked(folder),
  );
  const wanted = [...signed, ...subprojects.flatMap(({ layers }) => layers), ...found.map(({ layer }) => layer)];
  const missing = [...new Set(wanted)].filter((layer) => !given.includes(layer));
  const layers = stated.project?.layers ? [] : missing;
  const present = [...given, ...layers];
  for (const layer of missing) if (!present.includes(layer)) project.skipped.add(`${layer} (it is not in \`layers\`)`);

  const databases = found.filter(({ layer }) => present.includes(layer));
  const usable = subprojects.filter((each) => each.layers.every((layer) => present.includes(layer)));
  const checks =
    stated.checks ??
    (await detectChecks(
      project,
      ci,
      present,
      usable.map(({ folder }) => folder),
    ));
  const variables = Object.entries(testVariables(project, ci)).filter(([name]) => stated.env?.[name] === undefined);
  // In a mounted tree, setup would write into the user's own folders.
  const placing = mount ? [] : [...(await envFileCommands(project, ci, example)), ...usable.flatMap(installCommands)];
  const loading = ci.commands.filter(({ purpose }) => purpose === "prepare" || purpose === "migrate").map(inFolder);
  const setup = stated.setup ? [] : [...new Set([...placing, ...loadingInSetup(loading, checks)])];

  const taken = [
    ...describeDatabases(databases),
    ...(variables.length > 0
      ? [
          `the variables ${list(
            variables.map(([name]) => name),
            4,
          )}`,
        ]
      : []),
    ...setup.flatMap((command) => /^\[ -e (\S+) \]/.exec(command)?.[1] ?? []),
    ...(stated.checks
      ? []
      : ci.commands.some((each) => checks.some(({ run, inferred }) => inferred && run === inFolder(each)))
        ? ["checks"]
        : []),
  ];
  return {
    ...chosen,
    layers,
    env: {
      ...Object.fromEntries(variables),
      ...(databases.length > 0 && { SANDBOX_DATABASES: JSON.stringify(databases) }),
    },
    setup: setup.map(warnOnFailure),
    checks,
    localHosts: [...new Set(databases.flatMap(({ hosts }) => hosts))],
    notices: describe([...ci.files, ...files], taken, [...project.skipped]),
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

async function layersBySigns(project: Project): Promise<string[]> {
  const files = await Promise.all(SIGNS.map(([, path]) => firstFile(project, [path])));
  return SIGNS.flatMap(([layer, , sign], index) => (files[index] && sign.test(files[index].text) ? layer : []));
}

/** CI knows best what the tests expect, so it comes first. */
async function findDatabases(
  project: Project,
  ci: Ci,
  example: EnvFile | undefined,
): Promise<{ found: Database[]; files: string[] }> {
  const composed = await composeServices(project, example?.values ?? {});
  const others = [...ci.services, ...composed.filter((service) => OTHER_SERVER.test(service.image))].map(imageName);
  for (const name of others) if (name && !layerOf(name)) project.skipped.add(`the service ${name}`);
  if (Object.values(example?.values ?? {}).some((value) => value?.startsWith("mongodb")))
    project.skipped.add("the service mongo");

  const [inCi, inCompose] = [ci.services.flatMap(ofService), composed.flatMap(ofService)];
  const served = [...inCi, ...inCompose].map(({ layer }) => layer);
  const inExample = ofVariables(example?.values ?? {}, served);
  const files = [
    ...composed.filter((each) => ofService(each).length > 0).map(({ file }) => file),
    ...(example ? [example.path] : []),
  ];
  return { found: settle(project, [...inCi, ...ofVariables(ci.env, served), ...inCompose, ...inExample]), files };
}

/** A migration that a check runs is left to it, unless a later command needs its tables. */
function loadingInSetup(commands: string[], checks: CheckConfig[]): string[] {
  const checked = new Set(checks.map(({ run }) => run));
  return commands.slice(0, commands.findLastIndex((command) => !checked.has(command)) + 1);
}

/** The user did not ask for this command, so its failure must not stop their run. */
function warnOnFailure(command: string): string {
  const warning = `warning: the detected setup command failed: ${oneLine(command, 80)}. To replace it, set \`setup\` in sandbox.yaml`;
  return `${command} || echo ${shellQuote(warning)}`;
}

function describe(files: string[], taken: string[], skipped: string[]): Notice[] {
  const lines = [
    taken.length > 0 && `taken from ${list([...new Set(files)], 4)}: ${taken.join("; ")}`,
    skipped.length > 0 &&
      `not taken: ${list(
        skipped.map((each) => oneLine(each, 120)),
        6,
      )}`,
  ];
  return lines.flatMap((text) => (text ? { type: "info", text: text.replace(/\p{C}/gu, "?") } : []));
}
