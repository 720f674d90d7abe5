import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { partName } from "../../../src/engines/docker/labels.js";
import { engine } from "../../support/docker.js";
import { dockerProbe } from "../../support/engines/docker-probe.js";
import { Project } from "../../support/project.js";

export const CONFIG = {
  template: "node-24",
  agent: { command: "./agent" },
  checks: [{ name: "sound", run: "if test -e broken; then echo 'it is broken'; exit 1; fi" }],
};

export function checklist(...ids: string[]) {
  return ids.map((id) => `- [ ] ${id}\n`).join("");
}

/** A project with these tasks, for scripted-agent.sh. */
export function projectWith(ids: string[], { config = {}, files = {} } = {}) {
  const agent = readFileSync(new URL("scripted-agent.sh", import.meta.url), "utf8");
  return Project.create({
    files: { agent, "PROGRESS.md": checklist(...ids), ...files },
    config: { ...CONFIG, ...config },
  });
}

/** Runs the CLI, and shows all that it said if its exit status is another. */
export async function run(project: Project, line: string | string[], code = 0, options = {}) {
  const outcome = await project.sandbox(typeof line === "string" ? line.split(" ") : line, options);
  expect(outcome.code, outcome.output).toBe(code);
  return outcome;
}

/** Runs a shell line in a sandbox, and gives its output. */
export async function inside(project: Project, line: string, name = "main") {
  return (await run(project, ["exec", name, "--", "bash", "-c", line])).stdout.trim();
}

/** Lets a slow task finish. */
export function release(project: Project, task: string, name = "main") {
  return inside(project, `touch ~/go-${task}`, name);
}

export function container(project: Project, part = "agent", name = "main") {
  return engine.docker.getContainer(partName({ repository: project.id, name }, part));
}

export const inDocker = dockerProbe.resources;

export function subjects(project: Project, ref = "sandbox/main") {
  return project.git("log", "--format=%s", ref);
}
