import { expect, test } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { commandFault } from "../../../src/controller/sandbox/command-fault.js";
import { commandStart } from "../../../src/run/agent-command.js";
import { link, planOf, projectWith, TASKS } from "./planning.js";

const SCRIPT = "#!/bin/sh\n";

test.each([
  ["./agent.sh --flag", { program: "./agent.sh" }],
  ["MODEL=big exec 'my tools/agent' | tee log", { program: "my tools/agent" }],
  ["node tools/agent.mjs", { program: "node", script: "tools/agent.mjs" }],
  ["python3 -m agent", { program: "python3" }],
  ["aider --message=$(cat)", { program: "aider" }],
  ["$HOME/agent", undefined],
  ["PATH=/opt/bin agent", undefined],
  ["agent || other", undefined],
  ["work () { :; }; work", undefined],
])("the command %s starts with %j", (line, expected) => {
  expect(commandStart("key", line)).toEqual(expected && { key: "key", ...expected });
});

async function faultOf(config: object, committed = {}, uncommitted = {}, flags = {}) {
  const project = await projectWith({ ...TASKS, "sandbox.yaml": config, ...committed });
  project.write(uncommitted);
  const plan = await planOf(project, flags);
  const fault = await commandFault(plan.repository, plan);
  return fault && explain(fault);
}

const AGENT = { agent: { command: "./agent.sh" } };
const IGNORED = { ".gitignore": "agent.sh\n" };

test("a command that cannot start is found in the repository, each with its own remedy", async () => {
  expect(await faultOf(AGENT)).toMatch(/^agent.command: .\/agent.sh does not exist/);
  expect(await faultOf(AGENT, {}, { "agent.sh": SCRIPT })).toMatch(/is not committed.*--with-changes/s);
  expect(await faultOf(AGENT, IGNORED, { "agent.sh": SCRIPT })).toMatch(/git-ignored.*carry/s);
  expect(await faultOf(AGENT, { "agent.sh": "true" })).toMatch(/not executable.*chmod \+x agent.sh/s);
  expect(await faultOf({ agent: { command: "bash agent.sh" } })).toMatch(/agent.sh does not exist/);
  expect(await faultOf({ review: { command: "./judge" } })).toMatch(/^review.command: .\/judge does not exist/);
});

test("a command that is sent, or that setup may make, passes", async () => {
  expect(await faultOf(AGENT, { "agent.sh": SCRIPT })).toBeUndefined();
  expect(await faultOf({ agent: { command: "bash agent.sh" } }, { "agent.sh": "true" })).toBeUndefined();
  expect(await faultOf(AGENT, {}, { "agent.sh": SCRIPT }, { withChanges: true })).toBeUndefined();
  expect(await faultOf({ ...AGENT, carry: ["agent.sh"] }, IGNORED, { "agent.sh": SCRIPT })).toBeUndefined();
  expect(await faultOf({ ...AGENT, setup: ["make agent.sh"] })).toBeUndefined();
  expect(await faultOf(AGENT, { ...IGNORED, "package.json": {} })).toBeUndefined();
  expect(await faultOf({ agent: { command: "node_modules/.bin/agent" } })).toBeUndefined();
  expect(await faultOf(AGENT, {}, {}, { loop: false })).toBeUndefined();
});

test("a command behind a committed link passes", async () => {
  const config = { agent: { command: "bin/agent" } };
  const project = await projectWith({ ...TASKS, "sandbox.yaml": config, "tools/agent": SCRIPT });
  link(project, "bin", "tools");
  await project.commit("Add a link");
  const plan = await planOf(project);
  expect(await commandFault(plan.repository, plan)).toBeUndefined();
});
