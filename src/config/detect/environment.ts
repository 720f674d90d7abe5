import { list } from "../../base/format.js";
import { isProviderVariable } from "../../providers/registry.js";
import { readManifest } from "../project-files.js";
import { type Ci, copyIfMissing } from "./ci.js";
import type { EnvFile, Project } from "./files.js";
import { isLaravel, pythonManifests } from "./tests.js";

/** These steer the shell, the package managers, the proxy or the agent, and not the project's tests. */
const NOT_THE_PROJECTS =
  /^(CI|HOME|USER|LOGNAME|SHELL|SHELLOPTS|ENV|IFS|PS4|PROMPT_COMMAND|TERM|TMPDIR|PATH|VIRTUAL_ENV|JAVA_TOOL_OPTIONS|NODE_(EXTRA_CA_CERTS|TLS_\w+|AUTH_TOKEN|USE_\w+|PATH|VERSION)|GO(PATH|ROOT|PROXY|CACHE|MODCACHE|TOOLCHAIN|OS|ARCH)|FORCE_COLOR|HUSKY)$|^(BASH|LD|GIT|GH|GITHUB|GITLAB|ACTIONS|RUNNER|SANDBOX|NPM|PNPM|YARN|BUN|COREPACK|PIP|UV|POETRY|COMPOSER|PLAYWRIGHT|DOCKER|XDG|SSL|CURL|FF)_|PROXY$|_CA_BUNDLE$|CACHE_(DIR|FOLDER)$/i;
/** In Laravel, a real variable beats phpunit.xml, and the php layer writes these to .env itself. */
const LARAVELS = /^(APP_|DB_|DATABASE_URL$)/;
/** The agent programs run on Node too, so only the options that size the heap are passed on. */
const HEAP_OPTION = /^--max[-_]old[-_]space[-_]size=\d+$/;

/** The variables that CI gives the tests, as far as their values are known. */
export function testVariables(project: Project, ci: Ci): Record<string, string> {
  const entries = Object.entries(ci.env).filter(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name) || isProviderVariable(name) || NOT_THE_PROJECTS.test(name)) return false;
    if (isLaravel(project) && LARAVELS.test(name)) return false;
    // With NODE_ENV=production, setup would leave out the tools that the tests need.
    return name === "NODE_OPTIONS" ? HEAP_OPTION.test(value ?? "") : name !== "NODE_ENV" || value !== "production";
  });
  const isKnown = (value: string | undefined): value is string =>
    value !== undefined && !value.includes("\0") && value.length <= 4096;
  const unknown = entries.flatMap(([name, value]) => (isKnown(value) ? [] : name));
  if (unknown.length > 0) project.skipped.add(`${list(unknown, 4)} (set from secrets or expressions)`);
  return Object.fromEntries(entries.flatMap(([name, value]) => (isKnown(value) ? [[name, value]] : [])).slice(0, 100));
}

/** The setup commands that give the project its env files: as CI does, or else from the example where one is read. */
export async function envFileCommands(project: Project, ci: Ci, example: EnvFile | undefined): Promise<string[]> {
  if (isLaravel(project)) return [];
  if (ci.envFiles.length > 0 || !example || project.tracked.has(".env")) return ci.envFiles;
  // Tests that pass in CI with no such file, and with no secret, do not need one.
  if (ci.hasTests && Object.values(ci.env).every((value) => value !== undefined)) return [];
  const manifests = [await readManifest(project, "package.json"), await readManifest(project, "composer.json")];
  const text = JSON.stringify(manifests) + (await pythonManifests(project));
  const readsIt =
    /dotenv|env-file|env-cmd|env-schema|fastify\/env|nestjs\/config|adonisjs|prisma|"(next|nuxt|vite|bun[\w -]*)"|environ\b|decouple|pydantic.settings/;
  return readsIt.test(text) || project.tracked.has("go.mod") ? [copyIfMissing(example.path, ".env")] : [];
}
