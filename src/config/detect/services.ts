import * as z from "zod";
import { besideServices, type Running } from "../services/built-in.js";
import type { Ci } from "./ci.js";
import { readScripts } from "./classify.js";
import { imageName, layerOf, ofService, ofVariables, settle } from "./databases.js";
import {
  type EnvFile,
  expand,
  itemsOf,
  mapOf,
  mapValues,
  type Project,
  readEnvFile,
  readYamlFile,
  someText,
  type Variables,
} from "./files.js";
import { publishedPorts, type Service, servicesOfCommand } from "./job.js";

/** Compose files also hold the app itself and tools for people, which are not worth a notice. */
const OTHER_SERVER =
  /mongo(?!-express)|elastic|opensearch|rabbit|kafka|memcache|minio|mssql|oracle|cassandra|clickhouse|cockroach|dynamo|localstack|meili|nats|neo4j|couch/;
/** Where git tracks one of these, it holds settings for tests and no secrets. */
const COMMITTED_ENV_FILES = [".env.test", ".env.testing", ".env.ci", ".env"];

/** The databases that the project expects, and the files that say so. The `stated` variables come first, then CI. */
export async function findDatabases(
  project: Project,
  ci: Ci,
  example: EnvFile | undefined,
  stated: Variables,
  services: Running[],
) {
  const committed = COMMITTED_ENV_FILES.filter((path) => project.tracked.has(path));
  const read = await Promise.all(committed.map((path) => readEnvFile(project, [path])));
  const envFiles = [...read, example].filter((file) => file !== undefined);
  const defaults = envFiles.find(({ path }) => path === ".env") ?? example;
  const scripts = Object.values((await readScripts(project)).node).filter((script) => script.includes("docker run"));
  const local = [
    ...(await composeServices(project, defaults?.values ?? {})),
    ...scripts
      .flatMap((script) => servicesOfCommand(script, {}))
      .map((service) => ({ ...service, file: "package.json" })),
  ];

  const isRunning = (name: string) => services.some((service) => imageName(service).startsWith(name));
  const others = [...ci.services, ...local.filter(({ image }) => OTHER_SERVER.test(image))].map(imageName);
  const hasMongo = envFiles.some(({ values }) => Object.values(values).some((value) => value?.startsWith("mongodb")));
  for (const name of hasMongo ? [...others, "mongo"] : others) {
    if (name && !layerOf(name) && !isRunning(name)) project.skipped.add(`the service ${name}`);
  }

  for (const name of [...ci.services, ...local].map(imageName)) {
    if (/postgis|pgvector|timescale/.test(name) && !isRunning(name))
      project.skipped.add(`the Postgres extension of ${name}`);
  }

  const inCi = ci.services.flatMap(ofService);
  const served = [...inCi, ...local.flatMap(ofService)].map(({ layer }) => layer);
  const sources = [
    ...local.map((service) => ({ file: service.file, databases: ofService(service) })),
    ...envFiles.map(({ path, values }) => ({ file: path, databases: ofVariables(values, served) })),
  ].filter(({ databases }) => databases.length > 0);
  const all = [...inCi, ...ofVariables(ci.env, served), ...sources.flatMap(({ databases }) => databases)];
  const own = ofVariables(stated, served).filter(({ layer }) => all.some((other) => other.layer === layer));
  return { found: besideServices(settle(project, [...own, ...all]), services), files: sources.map(({ file }) => file) };
}

/** In the root or a usual folder, and not one that is meant for production. */
const COMPOSE_FILE =
  /^((\.?docker|\.devcontainer|dev|infra|tests?)\/)?(docker-)?compose([.-](override|dev\w*|local|test\w*|ci|services|deps|infra|db))?\.ya?ml$/;

/** Those in the root come first. */
export function composeFilesOf({ tracked }: Project): string[] {
  const found = [...tracked].filter((path) => COMPOSE_FILE.test(path));
  return found.sort((a, b) => Number(a.includes("/")) - Number(b.includes("/")));
}

const pairs = z.array(someText).transform((lines) => {
  return Object.fromEntries(lines.map((line) => [line.replace(/=.*/s, ""), /=(.*)/s.exec(line)?.[1] ?? `$${line}`]));
});
const longPort = mapOf(someText).transform(({ published, target }) => `${published}:${target}`);
const serviceSchema = z.object({
  image: someText,
  hostname: someText,
  container_name: someText,
  command: itemsOf(someText),
  env_file: z.unknown().optional(),
  environment: z.union([pairs, mapOf(someText)]),
  ports: itemsOf(z.union([z.string(), longPort])),
});
const composeSchema = z.object({ services: mapOf(serviceSchema.optional().catch(undefined)) }).catch({ services: {} });

/** The services of the project's Compose files. The example stands in for the .env that Compose would read. */
async function composeServices(project: Project, example: Variables): Promise<(Service & { file: string })[]> {
  const fill = (text: string) => expand(text, example);
  const found: (Service & { file: string })[] = [];
  for (const file of composeFilesOf(project)) {
    for (const [name, service] of Object.entries(composeSchema.parse(await readYamlFile(project, file)).services)) {
      if (!service?.image) continue;
      found.push({
        file,
        image: fill(service.image) ?? service.image,
        hosts: [name, service.hostname, service.container_name],
        ports: publishedPorts(service.ports.map(fill)),
        env: { ...(service.env_file ? example : {}), ...mapValues(service.environment, fill) },
        command: fill(service.command.join(" ")) ?? "",
      });
    }
  }
  return found;
}
