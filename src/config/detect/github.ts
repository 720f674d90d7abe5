import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import * as z from "zod";
import { locate } from "../paths.js";
import { itemsOf, mapOf, mapValues, type Project, readYamlFile, someText, type Variables, variable } from "./files.js";
import { isOtherWork, type Job, plainService, publishedPorts } from "./job.js";

const FOLDER = ".github/workflows";
const EXPRESSION = /\$\{\{((?:[^{}]|\{\d\})*)\}\}/g;
/** A step under such a condition does not run for an ordinary change on Linux. */
const NOT_FOR_US =
  /^false$|(==|(?<!!)(?:startsWith|contains)\([^,]*,) *'(windows|macos|refs\/tags|release|schedule)|!= *'(linux|ubuntu)|failure\(\)/i;

const textMap = mapOf(someText);
const defaults = z.object({ run: textMap }).catch({ run: {} });
const stepSchema = z.object({
  run: someText,
  uses: someText,
  if: someText,
  shell: someText,
  env: textMap,
  with: textMap,
  "working-directory": someText,
  "continue-on-error": someText,
});
type Step = z.infer<typeof stepSchema>;

const serviceSchema = z.object({ image: someText, env: textMap, ports: itemsOf(someText), command: someText });
const jobSchema = z.object({
  uses: someText,
  if: someText,
  "runs-on": itemsOf(someText),
  environment: z.unknown().optional(),
  env: textMap,
  defaults,
  container: z.object({ env: textMap }).catch({ env: {} }),
  strategy: z.object({ matrix: mapOf(z.unknown()) }).catch({ matrix: {} }),
  services: mapOf(serviceSchema.catch(serviceSchema.parse({}))),
  steps: itemsOf(stepSchema),
});
const workflowSchema = z.object({
  on: z.union([z.record(z.string(), mapOf(z.unknown())), itemsOf(someText)]),
  env: textMap,
  defaults,
  jobs: mapOf(jobSchema.optional().catch(undefined)),
});
type Workflow = z.infer<typeof workflowSchema>;

/** The jobs that run on Linux for a push or a pull request. */
export async function githubJobs(project: Project): Promise<Job[]> {
  const jobs: Job[] = [];
  const files = await workflowFiles(project);
  const done = new Set<string>();
  const called = new Set<string>();
  const read = async (file: string, isCalled: boolean) => {
    const data = await readYamlFile(project, file);
    const workflow = workflowSchema.safeParse(data).data;
    const hasParts = workflow && Object.keys(workflow.on).length > 0 && Object.keys(workflow.jobs).length > 0;
    if (data && !hasParts) project.skipped.add(`${file} (it lacks \`on\` or \`jobs\`)`);
    if (!workflow || !(isCalled || runsOnChanges(workflow))) return;
    done.add(file);
    for (const [name, job] of Object.entries(workflow.jobs)) {
      if (!job || isOtherWork(name) || job.environment || NOT_FOR_US.test(job.if)) continue;
      // A workflow that deploys often tests first.
      const onlyTests = /^(ci|lint|type-?check|(unit[-_]?)?tests?|unit|vitest|jest)$/.test(name);
      if (isOtherWork(posix.basename(file)) && !onlyTests) continue;
      if (job.uses.startsWith("./")) called.add(posix.normalize(job.uses));
      else if (job.uses) jobs.push(foreignJob(project, file, job.uses));
      else if (!/windows|macos/i.test(job["runs-on"].join())) jobs.push(await readJob(project, file, workflow, job));
    }
  };
  for (const file of files) await read(file, false);
  for (const file of called) if (files.has(file) && !done.has(file)) await read(file, true);
  return jobs;
}

/** Another repository's workflow cannot be read, but a name such as ci-postgres.yml tells which server it starts. */
function foreignJob({ skipped }: Project, file: string, uses: string): Job {
  const name = uses.replace(/\.github\/workflows\/|@.*/g, "");
  skipped.add(`the workflow ${name}`);
  const kinds = posix.basename(name).match(/\b(postgres|pg|mysql|mariadb|redis|mongo)\b/g) ?? [];
  return { file, env: {}, services: kinds.map(plainService), steps: [], actions: [] };
}

async function workflowFiles(project: Project): Promise<Set<string>> {
  const [found] = await Promise.allSettled([locate(project, FOLDER, FOLDER)]);
  const isFolder = found.status === "fulfilled" && found.value?.isFolder;
  const names = isFolder ? await readdir(join(project.root, FOLDER)) : [];
  return new Set(names.sort().flatMap((name) => (/\.ya?ml$/.test(name) ? `${FOLDER}/${name}` : [])));
}

function runsOnChanges({ on }: Workflow): boolean {
  const events = Array.isArray(on) ? on : Object.keys(on);
  const isTagsOnly = !Array.isArray(on) && on.push?.tags && !on.push.branches && !on.push["branches-ignore"];
  return events.some((event) => /^(pull_request|merge_group)$/.test(event) || (event === "push" && !isTagsOnly));
}

async function readJob(
  project: Project,
  file: string,
  workflow: Workflow,
  job: z.infer<typeof jobSchema>,
): Promise<Job> {
  const context: Variables = { "github.workspace": "/workspace", ...firstOfMatrix(job.strategy.matrix) };
  const resolve = (text: string) => evaluate(text, context);
  const env: Variables = {};
  for (const [name, value] of [workflow.env, job.env, job.container.env].flatMap(Object.entries)) {
    env[name] = context[`env.${name}`] = resolve(value);
  }
  const services = Object.entries(job.services).map(([name, service]) => ({
    image: resolve(service.image) ?? service.image,
    hosts: [name],
    ports: publishedPorts(service.ports.map(resolve)),
    env: mapValues(service.env, resolve),
    command: service.command,
  }));
  const steps = (await withLocalActions(project, job.steps)).filter((step) => !NOT_FOR_US.test(step.if));
  const folder = job.defaults.run["working-directory"] ?? workflow.defaults.run["working-directory"] ?? ".";
  // A matrix in a command often picks one shard of the tests, so it is left unresolved there.
  const inCommands = Object.fromEntries(Object.entries(context).filter(([name]) => !name.startsWith("matrix.")));
  return {
    file,
    env,
    services: [...services, ...steps.flatMap((step) => serviceOfAction(step, resolve))],
    actions: steps.flatMap(({ uses }) => (uses && !uses.startsWith("./") ? uses.replace(/@.*/, "") : [])),
    steps: steps
      .filter((step) => step.run && /^(bash|sh|$)/.test(step.shell) && step["continue-on-error"] !== "true")
      .map((step) => ({
        script: step.run.replace(EXPRESSION, (whole) => evaluate(whole, inCommands) ?? whole),
        folder: resolve(step["working-directory"] || folder) ?? "$unknown",
        env: mapValues(step.env, resolve),
      })),
  };
}

/** Puts the steps of the repository's own composite actions in their place. */
async function withLocalActions(project: Project, steps: Step[]): Promise<Step[]> {
  const action = z.object({ runs: z.object({ steps: itemsOf(stepSchema) }) });
  const inlined = steps.map(async (step) => {
    if (!step.uses.startsWith("./") || NOT_FOR_US.test(step.if)) return step;
    const path = ["action.yml", "action.yaml"]
      .map((name) => posix.join(step.uses, name))
      .find((p) => project.tracked.has(p));
    return (path && action.safeParse(await readYamlFile(project, path)).data?.runs.steps) || [];
  });
  return (await Promise.all(inlined)).flat();
}

/** An action such as ankane/setup-postgres starts a server, and its inputs say how to log in. */
function serviceOfAction({ uses, with: inputs }: Step, resolve: (text: string) => string | undefined) {
  const image = /\/.*(postgres|mysql|mariadb|redis|mongo)/i.exec(uses.startsWith("./") ? "" : uses)?.[1]?.toLowerCase();
  if (!image) return [];
  const input = (pattern: RegExp) => resolve(Object.entries(inputs).find(([name]) => pattern.test(name))?.[1] ?? "");
  const prefix = image.toUpperCase();
  const env = {
    [`${prefix}_USER`]: input(/user(name)?$/i),
    [`${prefix}_PASSWORD`]: input(/(?<!root.)password$/i),
    [`${prefix}_ROOT_PASSWORD`]: input(/root.password$/i),
    [`${prefix}_DATABASE`]: input(/(database|db)$/i),
  };
  return { image, hosts: [], ports: [Number(input(/(?<!container.)port$/i))], env, command: "" };
}

/** One combination of the matrix: the first value of each key. */
function firstOfMatrix({ include, exclude: _, ...keys }: Record<string, unknown>): Variables {
  const first = {
    ...itemsOf(mapOf(z.unknown())).parse(include)[0],
    ...mapValues(keys, (values) => [values].flat()[0]),
  };
  const entries = Object.entries(first).flatMap(([key, value]) =>
    typeof value === "string"
      ? [[`matrix.${key}`, value.includes("${{") ? undefined : value]]
      : Object.entries(textMap.parse(value)).map(([part, text]) => [`matrix.${key}.${part}`, text]),
  );
  return Object.fromEntries(entries);
}

/** Fills in the expressions that are a known name, a service's port, or a choice among those and literals. */
function evaluate(text: string, context: Variables): string | undefined {
  let isKnown = true;
  const term = (given: string) =>
    /^'([^']*)'$/.exec(given)?.[1] ??
    /^job\.services\.[\w-]+\.ports(?:\['?|\.)(\d+)/.exec(given)?.[1] ??
    variable(context, given);
  const result = text.replace(EXPRESSION, (_, expression: string) => {
    const choices = expression.includes("&&") ? [] : expression.split("||");
    const value = choices.map((choice) => term(choice.trim())).find((found) => found !== undefined);
    isKnown &&= value !== undefined;
    return value ?? "";
  });
  return isKnown && !result.includes("${{") && result.length <= 4096 ? result : undefined;
}
