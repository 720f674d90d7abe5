import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { answer, tell } from "../../../dist/index.js";
import { probe } from "../../support/engines/under-test.js";
import { GitHub, REPOSITORY } from "../../support/github.js";
import { branchFiles, lastRun, loopProject, prd, scriptedAgent } from "../../support/loop.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";
import { inside, run } from "../cli/project.js";

const ID = "$SANDBOX_TASK_ID";
const AWAIT_GO = `echo "Waiting in ${ID}"; until [[ -e ~/go-${ID} ]]; do sleep 0.1; done`;
/** It does half of its work and asks. With an answer, it finishes only if that half is back. */
const ASKS = `
  if [[ $prompt != *"The user answers"* ]]; then
    echo half >${ID}.txt; save "Half of ${ID}"; printf '<promise>QUESTION: Which colour?\\n1. red\\n2. blue</promise>\\n'
  else test -e ${ID}.txt && finish; fi`;
const SCRIPTS = {
  "asks*": ASKS,
  fails: "if ((n == 1)); then echo '<promise>BLOCKED: no key</promise>'; else touch fails.txt; finish; fi",
  stuck: `if [[ $prompt == *"Version 2"* ]]; then touch stuck.txt; finish; else echo '<promise>BLOCKED: unclear</promise>'; fi`,
  "slow*": `${AWAIT_GO}; echo "$prompt" | grep -o 'Version .' >>${ID}.txt; finish`,
  "*": `touch ${ID}.txt; finish`,
};

let project: Project;
const taskOf = async (id: string) => (await project.status()).run.tasks.find((task) => task.id === id);
const until = (check: () => Promise<unknown>) => vi.waitFor(check, { timeout: 120_000, interval: 500 });

beforeAll(async () => {
  project = await loopProject(SCRIPTS, { backlog: false, files: { ".gitignore": "prd.json\n" } });
});
afterAll(() => project?.remove());

test("a run takes notes, an answer, a changed backlog and --retry, and keeps them through a kill", async () => {
  project.write({ "prd.json": prd(["asks", "fails", "slow", "dropped", "later"]) });
  const first = project.start(["up"]);
  await first.waitFor("Waiting in slow");
  expect(first.output()).toContain("asks waits for your answer: sandbox answer asks '...' --name main");
  const question = "Which colour?\n1. red\n2. blue";
  expect(await taskOf("asks")).toMatchObject({ status: "blocked", attempts: 0, question });
  expect((await run(project, "shell")).stderr).toContain("files that you leave in /workspace will be committed");

  expect((await run(project, ["tell", "Mind `$HOME`"])).stdout).toMatch(/next agent starts.*slow cannot take a note/s);
  expect((await run(project, "answer later Yes", 2)).stderr).toMatch(/only a blocked task.*asks, fails/s);

  const more = { later: { description: "Version 2" } };
  project.write({ "prd.json": prd(["asks", "fails", "slow", "later", "asks-last"], more) });
  const { stderr } = await run(project, "up --detach --retry --only fails");
  expect(stderr).toMatch(/\(new: asks-last; changed: later; deleted: dropped\)\nreopened: fails\n/);
  expect(stderr).not.toContain("keeps the image");
  // The lone worker is still busy, and the run has the new task already.
  await until(async () => expect(await taskOf("asks-last")).toMatchObject({ status: "open" }));
  expect(await project.json("answer", "ASKS", "Blue")).toMatchObject({ task: "asks", question, when: "this-run" });

  await probe.kill(probe.partsOf(project).agent);
  await first.exited;
  const told = await tell({ cwd: project.path, env: project.env, text: "In cents", task: "later" });
  expect(told).toMatchObject({ when: "next-run" });
  const second = project.start(["up"]);
  await second.waitFor("Waiting in slow");
  await inside(project, "touch ~/go-slow");
  const ended = await second.exited;
  expect(ended.code, ended.output).toBe(3);
  expect(ended.stdout).toMatch(/ended \(blocked\): 1 task waiting for your answer.*Questions for you: 1/s);

  const last = await lastRun(project);
  expect(last.number).toBe(1);
  expect(last.tasks.map(({ id, status }) => `${id} ${status}`).join()).toBe(
    "asks done,fails done,slow done,later done,asks-last blocked",
  );
  expect(last.prompts("asks")[1]).toMatch(/Mind `\$HOME`.*Which colour\?.*The user answers:\n\nBlue\n$/s);
  expect(last.prompts("later")[0]).toMatch(/Version 2.*Mind `\$HOME`.*In cents/s);
  expect(last.prompts("asks-last")[0]).not.toMatch(/In cents|Blue/);
  expect(await project.git("log", "--format=%s", "sandbox/main")).toContain("Half of asks");
  expect(await branchFiles(project)).not.toContain("asks-last.txt");
});

test("a stopped sandbox takes an answer and a note, and with two workers a task can change while it is worked on", async () => {
  expect((await run(project, "shell")).stderr).not.toContain("will be committed");
  await run(project, "down");
  expect(await answer({ cwd: project.path, env: project.env, task: "asks-last", text: "Red" })).toMatchObject({
    when: "next-run",
  });
  await run(project, ["tell", "A new day"]);
  expect(await project.status()).toMatchObject({ state: "stopped", run: { unreadNotes: 1 } });

  // As after a merge, the user's backlog has the task as blocked. The first worker is busy, so the second gets it.
  const write = (ids: string[], description: string) =>
    project.write({ "prd.json": prd(ids, { "asks-last": { status: "blocked" }, "slow-a": { description } }) });
  write(["slow-a", "asks-last", "slow-b"], "Version 1");
  const up = project.start(["up", "--parallel", "2"]);
  await up.waitFor("Waiting in slow-a");
  await up.waitFor("Waiting in slow-b");
  expect(up.output()).toMatch(/\[worker 2\] +✓ asks-last is done/);

  write(["slow-a", "asks-last"], "Version 2");
  const { stderr } = await run(project, "up --detach");
  expect(stderr).toMatch(
    /changed: slow-a; deleted: slow-b.*slow-a as it was.*work stays.*slow-b as it was.*set aside/s,
  );
  for (const worker of ["1", "2"]) {
    await run(project, ["exec", "--worker", worker, "--", "touch", "/home/agent/go-slow-a", "/home/agent/go-slow-b"]);
  }
  const ended = await up.exited;
  expect(ended.code, ended.output).toBe(0);

  const last = await lastRun(project);
  const results = last.of("iteration.finished").map(({ task, result }) => `${task} ${result}`);
  expect(results.sort()).toEqual(["asks-last done", "slow-a done", "slow-a void", "slow-b void"]);
  for (const prompt of last.prompts()) expect(prompt).toMatch(/For every task\n\nA new day\n/);
  expect(last.prompts().join()).not.toContain("Mind `$HOME`");
  expect(await project.git("show", "sandbox/main:slow-a.txt")).toBe("Version 1\nVersion 2");
  const files = await branchFiles(project);
  expect([files.includes("asks-last.txt"), files.includes("slow-b.txt")]).toEqual([true, false]);
});

test("a run that watches takes changed and deleted tasks by itself, and --retry from another `up`", async () => {
  const waiting = { dependsOn: ["stuck"] };
  project.write({ "prd.json": prd(["stuck", "after", "gone"], { after: waiting, gone: waiting }) });
  const up = project.start(["up", "--watch"]);
  await up.waitFor(/unclear.*watching/s);

  project.write({ "prd.json": prd(["stuck", "after"], { stuck: { description: "Version 2" }, after: waiting }) });
  await up.waitFor("(changed: stuck; deleted: gone)");
  expect(await taskOf("stuck")).toMatchObject({ status: "blocked" });
  expect((await run(project, "up --detach --retry")).stderr).toContain("reopened: stuck\n");
  await up.waitFor("after is done");
  await run(project, "stop");
  await up.exited;
  expect((await branchFiles(project)).filter((file) => /^(stuck|after|gone)/.test(file))).toEqual([
    "after.txt",
    "stuck.txt",
  ]);
});

test("on a tracker, the issue says that there is a question but not which, and `up` brings in a new issue", async () => {
  const uplink = await Uplink.create();
  const github = await GitHub.start(uplink);
  await github.reset([{}, {}, { labels: [] }]);
  const issues = await Project.create({
    uplink,
    files: { "agent.sh": scriptedAgent({ 1: ASKS, 2: SCRIPTS["slow*"], 3: SCRIPTS["*"] }) },
    env: { GH_TOKEN: github.token },
    config: { template: "node-24", agent: { command: "./agent.sh" }, tasks: "github", pick: "order" },
  });
  onTestFinished(() => issues.remove().then(() => uplink.remove()));
  await issues.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  const up = issues.start(["up", "--trust"]);
  await up.waitFor("Waiting in 2");

  const { repositories } = await github.state();
  const [asking, , added] = repositories[REPOSITORY].issues;
  expect(asking.comments.map(({ body }) => body).join()).toContain("The agent has a question");
  expect(JSON.stringify(asking)).not.toContain("colour");
  Object.assign(added, { labels: ["afk"], updated: added.updated + 1000 });
  await github.set({ repositories });
  expect((await run(issues, "up --detach")).stderr).toContain(`github.com/${REPOSITORY} (new: 3)`);
  await run(issues, "answer #1 Blue");
  await inside(issues, "touch ~/go-2");

  const ended = await up.exited;
  expect(ended.code, ended.output).toBe(0);
  expect((await github.issues()).map(({ state }) => state)).toEqual(["closed", "closed", "closed"]);
});

test("in a mounted tree, a question takes its work out of the tree, and the answer brings it back", async () => {
  const mounted = await loopProject({ asks: ASKS });
  onTestFinished(() => mounted.remove());
  // A mount needs the engine here, also when the other tests reach it through ssh.
  mounted.env.DOCKER_HOST = process.env.DOCKER_HOST;
  await run(mounted, "up --mount", 3);
  expect(await branchFiles(mounted, "HEAD")).not.toContain("asks.txt");
  expect(await mounted.git("status", "--porcelain", "asks.txt")).toBe("");

  await run(mounted, "answer asks Blue");
  await run(mounted, "up");
  expect(mounted.read("asks.txt")).toBe("half\n");
  expect(await branchFiles(mounted, "HEAD")).toContain("asks.txt");
});
