import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fdir } from "fdir";
import { parse } from "yaml";
import { assetPath } from "../../src/assets.js";
import type { Project } from "../../tests/support/project.js";
import { builtRelease } from "../../tests/support/release.js";
import { iterate, timedAgent } from "../iterations.js";
import { beside, interleave, MOST_START_TIMES_RELEASE, median, named } from "../measure.js";
import { timeStart } from "../ours.js";
import type { Bench, Part } from "../part.js";
import { benchProject, checklist } from "../project.js";
import { agentScript } from "../stamps.js";

const ITERATIONS = 3;
const AGENT_SECONDS = 10;

/** It changes a file that both of the example's checks cover, and no dependency. */
const AGENT = timedAgent(`sleep ${AGENT_SECONDS}
echo "<!-- $SANDBOX_TASK_ID -->" >>templates/page.php
git commit --quiet --all --message Work`);

/** The example app with its own template and checks, and with this agent and this many tasks. */
async function exampleApp(bench: Bench, agent: string, tasks: number, command: string | undefined): Promise<Project> {
  const folder = assetPath("assets/examples/php-app");
  const read = (path: string) => readFileSync(join(folder, path), "utf8");
  const paths = new fdir({ relativePaths: true, exclude: (name) => name === "node_modules" }).crawl(folder).sync();
  const app = Object.fromEntries(paths.map((path) => [path, read(path)]));
  const project = await benchProject(bench, agent, {
    files: { ...app, ".gitignore": "node_modules/\n", "PROGRESS.md": checklist(tasks) },
    config: { ...parse(read("sandbox.yaml")), tasks: "PROGRESS.md" },
    command,
  });
  // Unlike the other projects, this one installs packages, and the registry may have a private CA.
  const { NODE_EXTRA_CA_CERTS } = process.env;
  if (NODE_EXTRA_CA_CERTS) Object.assign(project.env, { NODE_EXTRA_CA_CERTS });
  return project;
}

async function timeTasks(project: Project) {
  const { gaps, events } = await iterate(project, ITERATIONS);
  const checks = events.filter((event) => event.type === "check.finished" && event.phase === "iteration");
  assert.equal(checks.length, 2 * ITERATIONS);
  const starts = events.filter(({ type }) => type === "agent.started").map(({ time }) => Date.parse(time));
  return { task: median(starts.slice(1).map((time, index) => time - (starts[index] ?? 0))), gap: median(gaps) };
}

export const landing: Part = {
  name: "landing",
  about: "one worker on the example app, beside the release: the time for a task, and to the agent's start",
  isLong: true,
  async run(bench) {
    const contestants = [];
    const commands = { ours: undefined, release: join(await builtRelease(), "dist/cli.js") };
    for (const [name, command] of Object.entries(commands)) {
      const working = await exampleApp(bench, AGENT, ITERATIONS * (bench.rounds + 2), command);
      const starting = await exampleApp(bench, agentScript("stamping"), 1, command);
      contestants.push(named(name, async () => ({ ...(await timeTasks(working)), ...(await timeStart(starting)) })));
    }
    const ms = await interleave(bench.rounds, contestants);
    const row = (what: string, key: string, atMost?: number) =>
      beside(`The example app: ${what}`, ms(`ours.${key}`), "the release", ms(`release.${key}`), atMost);
    return [
      row(`a task whose agent takes ${AGENT_SECONDS} s`, "task", 1.15),
      row("the same, less the agent", "gap"),
      row("to the agent's start", "start", MOST_START_TIMES_RELEASE),
    ];
  },
};
