import { posix } from "node:path";
import * as z from "zod";
import { expand, itemsOf, mapOf, mapValues, type Project, readYamlFile, someText, type Variables } from "./files.js";
import { isOtherWork, type Job } from "./job.js";

const FILE = ".gitlab-ci.yml";
const MOST_DEPTH = 5;
const MOST_ITEMS = 50;

type Fields = Record<string, unknown>;
const fields = mapOf(z.unknown());
const variables = mapOf(z.union([z.string(), z.object({ value: someText }).transform(({ value }) => value)]).catch(""));
const serviceSchema = z.preprocess(
  (input) => (typeof input === "string" ? { name: input } : input),
  z.object({ name: someText, alias: someText, variables, command: itemsOf(someText) }),
);
const jobSchema = z.object({
  stage: someText,
  when: someText,
  allow_failure: someText,
  only: itemsOf(someText),
  services: itemsOf(serviceSchema),
  variables,
});

/** The jobs of .gitlab-ci.yml and of the files that it includes from the repository. */
export async function gitlabJobs(project: Project): Promise<Job[]> {
  const all = await withIncludes(project);
  const { before_script, services } = all;
  return Object.keys(all).flatMap((name) => {
    const given: Fields = { before_script, services, ...fields.parse(all.default), ...extended(all, name) };
    const job = jobSchema.parse(given);
    const isOptional = /manual|never/.test(job.when) || job.allow_failure === "true" || job.only.join() === "tags";
    if (name.startsWith(".") || !given.script || given.environment || isOptional) return [];
    if (isOtherWork(name) || isOtherWork(job.stage)) return [];

    const written = { ...variables.parse(all.variables), ...job.variables };
    // The second pass fills in a variable that is defined below its use.
    const known: Variables = mapValues(written, (value) => expand(value, written));
    const env = mapValues(written, (value) => expand(value, { ...known, CI_PROJECT_DIR: "/workspace" }));
    // All of a job's lines share one shell.
    const script = [given.before_script, given.script].flatMap((part) => linesOf(all, part)).join("\n");
    return {
      file: FILE,
      env,
      actions: [],
      services: job.services.map((service) => {
        const image = expand(service.name, env) ?? service.name;
        const hosts = [image.replace(/[:@].*/, "").replaceAll("/", "-"), ...service.alias.split(/[ ,]+/)];
        const own = mapValues(service.variables, (value) => expand(value, env));
        return { image, hosts, ports: [], env: { ...env, ...own }, command: service.command.join(" ") };
      }),
      steps: [{ script, folder: ".", env: {} }],
    };
  });
}

async function withIncludes(project: Project): Promise<Fields> {
  const own = fields.parse(await readYamlFile(project, FILE));
  const included: Fields[] = [];
  for (const item of itemsOf(z.union([z.string(), mapOf(someText)])).parse(own.include)) {
    const name = typeof item === "string" ? item : (item.local ?? Object.values(item)[0] ?? "");
    const path = posix.join(".", name);
    if (project.tracked.has(path)) included.push(fields.parse(await readYamlFile(project, path)));
    else project.skipped.add(`the include ${name}`);
  }
  return merged([...included, own]);
}

function merged(parts: Fields[]): Fields {
  const allVariables = parts.flatMap((part) => Object.entries(fields.parse(part.variables)));
  return { ...Object.fromEntries(parts.flatMap(Object.entries)), variables: Object.fromEntries(allVariables) };
}

/** A job with what it inherits. Each parent is read once, so that a cycle ends. */
function extended(all: Fields, name: string, seen = new Set<string>()): Fields {
  if (seen.has(name) || seen.size > MOST_ITEMS) return {};
  seen.add(name);
  const job = fields.parse(all[name]);
  const parents = itemsOf(someText).parse(job.extends);
  return merged([...parents.map((parent) => extended(all, parent, seen)), job]);
}

/** A script is a line, a list of scripts, or `!reference [.job, key]`, which is read as a list of those two. */
function linesOf(all: Fields, script: unknown, seen = new Set<unknown>(), depth = 0): string[] {
  if (typeof script === "string") return [script];
  if (!Array.isArray(script) || seen.has(script) || depth > MOST_DEPTH) return [];
  seen.add(script);
  const target = script.length === 2 ? fields.parse(all[String(script[0])])[String(script[1])] : undefined;
  return (target ? [target] : script).flatMap((part) => linesOf(all, part, seen, depth + 1));
}
