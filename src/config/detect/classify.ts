import { posix } from "node:path";
import * as z from "zod";
import { assetTable, regExpSchema } from "../../base/tables.js";
import { firstFile, MAKEFILES, prerequisitesOf, readManifest, recipeOf } from "../project-files.js";
import type { Project } from "./files.js";
import { splitCommands, unquote, wordsOf } from "./job.js";
import { workspaceScripts } from "./workspaces.js";

/** `prepare` loads a database or copies a file, which may work only once. The others can be repeated. */
const purposeSchema = z.enum(["build", "migrate", "prepare", "test", "lint"]);
export type Purpose = z.infer<typeof purposeSchema>;

const patterns = z.record(z.string(), regExpSchema);
const purposes = assetTable("command-purposes", z.object({ tools: patterns, scripts: patterns }));

/** What a folder's `npm run`, `composer` and `make` would run. */
export type Scripts = {
  node: Record<string, string>;
  composer: Record<string, string>;
  makefile: string;
  members: Map<string, Record<string, string>>;
};

/** There is no Docker inside a sandbox, so a command that needs it could never pass. */
export const NEEDS_DOCKER = /\b(docker|podman|sail|ddev|lando)\b|\$[({]\w*(docker|compose(?!r)|sail)/i;
export const WATCHES =
  /--watch(All)?(?![\w-]|[= ]false)|\bnodemon\b|\b(tsc|mocha|rollup|webpack|ava)\b.* -w( |$)|\bvitest (watch|dev)\b/;
const SHIPS =
  /(?<!migrate[ :])(?<![\w/.])(deploy|publish|(?<!--)release|upload)(?![\w/.])|\b(git (push|commit|tag)|sudo|ssh|scp|rsync|kubectl|helm|terraform|vercel|netlify|gh-pages|twine|goreleaser|codecov|coveralls)( |$)/;
const EDITS =
  /--(fix|write|apply|update-?[sS]napshots?)(?![\w-]|=false)|--(fix|apply)-|[:_-](fix|watch)( |$)|\b(prettier|gofmt|goimports|gofumpt)\b.* -l?w\b|\b(jest|vitest)\b.* -u\b|\bgo (fmt|fix)\b|\bphpcbf\b/;
/** These rewrite files unless they are told only to report. */
const FORMATTER = /^(black|isort|pint|php-cs-fixer|rector|oxfmt|ruff format|dprint fmt|deno fmt)( |$)/;
const ONLY_REPORTS = / (--(check|test|diff|dry-run|list-different)|check|-c)\b/;
const NEEDS_MORE = /\b(e2e|cypress|playwright|browsers?|storybook|bench\w*|docs?|examples?|website|audit|commitlint)\b/;

export const NODE_TOOL =
  /^(eslint|biome|oxlint|oxfmt|prettier|stylelint|standard|xo|knip|tsc|tsgo|vue-tsc|svelte-check|tsd|vitest|jest|mocha|ava|tap|prisma|knex)\b/;
/** What only launches the program that follows it. */
const LAUNCHER =
  /^(?:[@(-]+|\w+=\S* +|(?:npx|bunx|uvx|cross-env|c8|nyc|php|xvfb-run|(?:p?npm|yarn) (?:exec|dlx)|(?:uv|poetry|pipenv|pdm|coverage) run|python3?)(?: +--(?:exclude|include|reporter|group|extra|with|python) \S+| +--?[\w=-]*)* +)+/;
const IN_WORKSPACES = / (-r|--recursive|--filter|-F|--workspaces?|-ws|workspaces?|--prefix|--cwd|--dir|-C)([ =]|$)/;
const OPTION_WITH_VALUE = /^(--filter|-F|--workspace|--prefix|--cwd|--dir|-C|workspace)$/;

const alreadyRead = new WeakMap<Project, Promise<Scripts>>();

/** Each command of a CI file asks, and a monorepo may have hundreds of manifests, so they are read once. */
export function readScripts(project: Project): Promise<Scripts> {
  const read = async () => {
    const [node, composer, makefile, members] = await Promise.all([
      readManifest(project, "package.json"),
      readManifest(project, "composer.json"),
      firstFile(project, MAKEFILES),
      workspaceScripts(project),
    ]);
    return { node: node.scripts, composer: composer.scripts, makefile: makefile?.text ?? "", members };
  };
  const scripts = alreadyRead.get(project) ?? read();
  alreadyRead.set(project, scripts);
  return scripts;
}

/** The command without its launcher, and with its program's bare name. */
function bare(command: string): string {
  const [program = "", ...rest] = wordsOf(command.replace(LAUNCHER, "")).map(unquote);
  return [posix.basename(program), ...rest].join(" ");
}

/** The scripts or targets that a command names, with their text where this folder has them. */
function scriptsCalled(command: string, scripts: Scripts): { name: string; body: string }[] {
  const [program = "", ...rest] = bare(command).split(" ");
  const names = rest.filter((word, index) => {
    const isVerb = /^(run|run-script|run-many|workspaces?|foreach|recursive)$/.test(word);
    return !isVerb && !/^-|=/.test(word) && !OPTION_WITH_VALUE.test(rest[index - 1] ?? "");
  });
  const among = (all: Record<string, string>, wanted: string[]) =>
    wanted.map((name) => {
      const parts = Object.entries(all).filter(([key]) => [`pre${name}`, name, `post${name}`].includes(key));
      return { name, body: parts.map(([, body]) => body).join("\n") };
    });
  if (program === "make") {
    return names.map((name) => {
      const first = prerequisitesOf(scripts.makefile, name).map((target) => `make ${target}\n`);
      return { name, body: first.join("") + (recipeOf(scripts.makefile, name) ?? "") };
    });
  }
  if (program === "composer") return among(scripts.composer, names.slice(0, 1));
  if (command.startsWith("@") && Object.hasOwn(scripts.composer, program)) return among(scripts.composer, [program]);
  const matching = (name: string) =>
    Object.keys(scripts.node).filter((key) => key.startsWith(name.replace(/\*+$/, "")));
  // pnpm also takes a pattern, nearly always for a prefix.
  const prefix = program === "pnpm" ? /^\/\^([\w:-]+)(\.[*+])?\/$/.exec(names[0] ?? "")?.[1] : undefined;
  if (prefix) return among(scripts.node, matching(prefix));
  if (/^(p?npm|yarn|bun|nr)$/.test(program) || rest[0] === "--run") {
    const wanted = names.slice(0, 1).map((name) => (name === "t" ? "test" : name));
    return among(IN_WORKSPACES.test(command) ? {} : scripts.node, wanted);
  }
  if (!/^(run-[sp]|npm-run-all|turbo|lerna|nx|concurrently)$/.test(program)) return [];
  const bareNames = names.map((name) => name.replace(/^p?npm:/, ""));
  const wanted = bareNames.flatMap((name) => (name.endsWith("*") ? matching(name) : name));
  return among(scripts.node, wanted);
}

/** The command, and every command that it reaches through scripts and targets. */
export function reach(command: string, scripts: Scripts): string[] {
  const commands = new Set([command]);
  for (const each of commands) {
    for (const { body } of scriptsCalled(each, scripts))
      for (const part of splitCommands(body, { all: true })) commands.add(part);
  }
  return [...commands];
}

/** What a command such as `pnpm -r lint` or `turbo lint` reaches in the packages of a workspace. */
function reachInMembers(command: string, scripts: Scripts): string[] {
  if (!IN_WORKSPACES.test(command) && !/^(turbo|lerna|nx) /.test(bare(command))) return [];
  return scriptsCalled(command, scripts).flatMap(({ name }) =>
    [...scripts.members.values()].flatMap((node) => reach(`npm run ${name}`, { ...scripts, node })),
  );
}

/** The programs that do a command's work in the end, with their arguments. */
export function toolsOf(command: string, scripts: Scripts): string[] {
  return reach(command, scripts)
    .filter((each) => scriptsCalled(each, scripts).every(({ body }) => !body))
    .map((each) =>
      bare(each).replace(/^(pnpm|yarn|bun) (?:run )?(\S+)/, (whole, _, tool: string) =>
        NODE_TOOL.test(tool) ? tool : whole,
      ),
    );
}

export function purposeOfTool(tool: string): Purpose | undefined {
  return firstPurpose(purposes().tools, tool);
}

function firstPurpose(signs: Record<string, RegExp>, text: string): Purpose | undefined {
  return purposeSchema.optional().parse(Object.entries(signs).find(([, sign]) => sign.test(text))?.[0]);
}

/** Only a command whose purpose is recognised is ever taken. */
export function purposeOf(command: string, scripts: Scripts): Purpose | undefined {
  const [called] = scriptsCalled(command, scripts);
  if (called && /^(i|install|add|update|require|global|config|create-project|check-platform-reqs)$/.test(called.name))
    return undefined;
  if (called?.name === "ci" && /^npm ci\b/.test(command)) return undefined;
  const byName = called && firstPurpose(purposes().scripts, called.name);
  const byTool = toolsOf(command, scripts).map(purposeOfTool);
  if (byTool.includes("test")) return "test";
  return byName ?? (called?.body && !byTool.every((purpose) => purpose === "lint") ? undefined : byTool[0]);
}

/** Why a command must not be taken, if there is a reason. */
export function objectionTo(command: string, scripts: Scripts): string | undefined {
  const own = reach(command, scripts);
  const all = [...own, ...own.flatMap((each) => reachInMembers(each, scripts))];
  const some = (pattern: RegExp) => all.some((each) => pattern.test(each));
  if (some(SHIPS)) return "it deploys or publishes";
  if (own.some((each) => NEEDS_DOCKER.test(each))) return "it needs Docker";
  if (some(WATCHES)) return "it watches";
  const formats = toolsOf(command, scripts).some(
    (tool) => FORMATTER.test(tool) && !ONLY_REPORTS.test(`${tool} ${command}`),
  );
  if (formats || some(EDITS)) return "it edits files";
  const names = scriptsCalled(command, scripts).map(({ name }) => name);
  const programs = toolsOf(command, scripts).map((tool) => tool.replace(/ .*/s, ""));
  return [...names, ...programs].some((word) => NEEDS_MORE.test(word)) ? "it is no unit test or linter" : undefined;
}
