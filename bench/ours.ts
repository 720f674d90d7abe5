import assert from "node:assert/strict";
import { execa } from "execa";
import { listContainers } from "../src/engines/docker/client/containers.js";
import { LABEL, partName } from "../src/engines/docker/labels.js";
import { engine } from "../tests/support/docker.js";
import type { Project } from "../tests/support/project.js";
import type { Bench } from "./part.js";
import { benchProject, checklist, cli, sourceFiles } from "./project.js";
import { untilAgent } from "./stamps.js";

/** A repository of 20 files with one task. */
export function smallProject(bench: Bench, agent: string, template = "node-24", command?: string): Promise<Project> {
  const files = { ...sourceFiles(17), "PROGRESS.md": checklist(1) };
  return benchProject(bench, agent, { files, config: { template }, command });
}

let sandboxes = 0;

export function newName(): string {
  return `bench-${++sandboxes}`;
}

/** Makes a new sandbox, whose stamping agent does the one task. Gives the time from the command to the agent's start. */
export async function firstRun(project: Project, name: string): Promise<number> {
  const { start } = await untilAgent(1, () => cli(project, ["up", name]));
  // The release has no checker.
  const parts = (await runningParts(project, name)).filter((part) => part !== "checker");
  assert.deepEqual(parts, ["agent", "proxy"]);
  assert.match(await project.git("log", "--format=%s", `HEAD..sandbox/${name}`), /^Work$/m);
  return start;
}

export async function runningParts(project: Project, name: string) {
  const found = await listContainers(engine, { [LABEL.repository]: project.id ?? "", [LABEL.name]: name });
  return found.flatMap(({ running, labels }) => (running ? [labels[LABEL.part]] : [])).sort();
}

/** A contestant's turn: the first run of a new sandbox, which is then removed. */
export async function timeStart(project: Project) {
  const name = newName();
  const start = await firstRun(project, name);
  await cli(project, ["rm", name]);
  return { start };
}

/** The first number that a script prints as root in the container of worker 1. */
export async function asRoot(project: Project, script: string): Promise<number> {
  const container = partName({ repository: project.id ?? "", name: "main" }, "agent");
  const found = /\d+/.exec((await execa("docker", ["exec", container, "bash", "-c", script])).stdout);
  assert(found, `no figure came of: ${script}`);
  return Number(found[0]);
}

/** The most memory that the coordinator's runner has held, in KiB. */
export function peakOfRunner(project: Project): Promise<number> {
  return asRoot(project, "grep VmHWM /proc/$(pgrep -f '^/usr/local/bin/node .* serve$')/status");
}
