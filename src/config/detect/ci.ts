import { oneLine } from "../../base/format.js";
import { readManifest } from "../project-files.js";
import { NODE_TOOL, objectionTo, type Purpose, purposeOf, readScripts } from "./classify.js";
import { expand, type Project, type Variables } from "./files.js";
import { githubJobs } from "./github.js";
import { gitlabJobs } from "./gitlab.js";
import { type Command, commandsOf, isOtherWork, type Job, servicesOfCommand } from "./job.js";
import { nodeManager, within } from "./workspaces.js";

export type Taken = Command & { purpose: Purpose };

/** What the project's CI does to test a change. */
export type Ci = Awaited<ReturnType<typeof readCi>>;

type ReadJob = Job & { all: Command[]; taken: Taken[]; tests: Command[]; skipped: string[] };

/** Actions whose work the sandbox does itself, or that only move files and reports about. */
const ROUTINE_ACTION =
  /^actions\/|setup|install|cache|cov|upload|report|harden|postgres|mysql|mariadb|redis|mongo|filter|changed/i;
const ENV_FILE = String.raw`(?:\./)?(\.env(?:\.\w+)*)`;
const MAKES_ENV_FILE = new RegExp(String.raw`^(?:touch|(?:cp|mv)(?: -\w+)? (\w[\w./-]*|\.[\w./-]+)) ${ENV_FILE}$`);

export async function readCi(project: Project) {
  const found = [...(await githubJobs(project)), ...(await gitlabJobs(project))];
  const jobs = await Promise.all(found.map((job) => readJob(project, job)));
  const useful = jobs.filter((job) => job.tests.length > 0 || job.taken.length > 0);
  const testing = jobs.filter((job) => job.tests.length > 0);
  // A job with a server runs tests, even if by a script that is not recognised.
  const hasServer = (job: ReadJob) => job.services.length > 0;
  const main = testing.find(hasServer) ?? testing[0] ?? jobs.find(hasServer);
  for (const job of jobs) for (const reason of job.skipped) project.skipped.add(reason);
  for (const action of useful.flatMap(({ actions }) => actions)) {
    if (!ROUTINE_ACTION.test(action)) project.skipped.add(`the action ${action}`);
  }

  // The variables and the data come from one job, because those of two may contradict each other.
  const isWanted = (job: ReadJob, { purpose, text }: Taken) => {
    if (purpose === "migrate" || purpose === "prepare") return job === main;
    if (purpose === "test") return job === main || job.services.length === 0;
    const isNeeded = job.taken.some((other) => other.purpose === "test" || other.purpose === "lint");
    return purpose === "lint" || isNeeded || /\b(build|compile)$/.test(text);
  };
  const databaseWork = main?.taken.filter(({ purpose }) => purpose === "migrate") ?? [];
  const givenEnv = [...databaseWork, ...(main?.tests.length ? main.tests.toReversed() : (main?.all ?? []))].flatMap(
    ({ env }) => Object.entries(env),
  );
  return {
    files: [...new Set([...useful, ...jobs.filter(hasServer)].map(({ file }) => file))],
    hasTests: main !== undefined,
    commands: [...new Set([...(main ? [main] : []), ...useful])].flatMap((job) =>
      job.taken.filter((each) => isWanted(job, each)),
    ),
    /** What the tests are given. */
    env: Object.fromEntries(givenEnv),
    services: [...new Set([...(main ? [main] : []), ...jobs])].flatMap(({ services }) => services),
    /** A setup command that makes an env file as CI does. */
    envFiles: (main?.all ?? []).flatMap(({ text, folder }) => {
      const [, source = "/dev/null", target] = MAKES_ENV_FILE.exec(text) ?? [];
      return target && folder === "." ? copyIfMissing(source, target) : [];
    }),
  };
}

/** Both names have been matched against a pattern that leaves nothing to quote. */
export function copyIfMissing(source: string, target: string): string {
  return `[ -e ${target} ] || cp ${source} ${target}`;
}

async function readJob(project: Project, job: Job): Promise<ReadJob> {
  const all = commandsOf(job);
  const read: ReadJob = { ...job, services: [...job.services], all, taken: [], tests: [], skipped: [] };
  for (const command of all) {
    const { text, folder, env } = command;
    read.services.push(...servicesOfCommand(text, env));
    const place = within(project, folder);
    if (folder !== "." && (place.tracked.size === 0 || isOtherWork(folder))) continue;
    const scripts = await readScripts(place);
    const purpose = purposeOf(text, scripts);
    if (!purpose) continue;
    const objection = objectionTo(text, scripts);
    if (purpose === "test" && !objection) read.tests.push(command);
    const reason = objection ?? (isSelfContained(text, env) ? undefined : "it depends on CI's expressions or shell");
    if (reason) read.skipped.push(`\`${oneLine(text, 50)}\` (${reason})`);
    else read.taken.push({ ...command, purpose, text: await runnable(place, text) });
  }
  return read;
}

function isSelfContained(text: string, env: Variables): boolean {
  const outsideQuotes = text.replace(/"[^"]*"|'[^']*'/g, "");
  const isPlain =
    text.length <= 500 &&
    !/[`\p{C}]|\$\{\{/u.test(text) &&
    !/[|&>(){}"'#\\]|<<|<$/.test(outsideQuotes.replace(/\$\{\w+\}/g, ""));
  return isPlain && expand(text, env) !== undefined;
}

/** In CI, an action may have put one of the project's npm tools on the PATH. */
async function runnable(place: Project, text: string): Promise<string> {
  if (!NODE_TOOL.test(text)) return text;
  const manager = nodeManager(place, await readManifest(place, "package.json"));
  return `${manager === "npm" ? "npx --no-install" : manager === "pnpm" ? "pnpm exec" : `${manager} run`} ${text}`;
}
