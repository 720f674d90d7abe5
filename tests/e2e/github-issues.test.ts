import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { reject } from "../../dist/index.js";
import { probe } from "../support/engines/under-test.js";
import { startLocalGitHub } from "../support/github/local.js";
import { initialState } from "../support/github/state.js";
import { GitHub, REPOSITORY } from "../support/github.js";
import { branchFiles } from "../support/loop.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";

/** Keeps its prompt. It finishes a task unless that is "Too hard", and tries the runner's write for itself. */
const AGENT = `#!/bin/bash
prompt=$(cat)
echo "$prompt" >> ~/prompts
gh api repos/${REPOSITORY}/issues/$SANDBOX_TASK_ID/comments -f body="By the agent" >> ~/attempts 2>&1
date +%N > "task-$SANDBOX_TASK_ID" && git add -A && git commit -qm "Work on $SANDBOX_TASK_ID for @everyone"
[[ $prompt == *"Too hard"* ]] || echo "<promise>DONE</promise>"
`;

let uplink: Uplink;
let github: GitHub;
let project: Project;

beforeAll(async () => {
  uplink = await Uplink.create();
  github = await GitHub.start(uplink);
});
afterEach(() => project?.remove());
afterAll(() => uplink?.remove());

async function create(config: object = {}) {
  const checks = [{ name: "files", run: "test -x agent" }];
  project = await Project.create({
    uplink,
    files: { agent: AGENT },
    env: { GH_TOKEN: github.token },
    config: { template: "node-24", agent: { command: "./agent" }, tasks: "github", pick: "order", checks, ...config },
  });
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
}

const up = (...flags: string[]) => project.sandbox(["up", "--trust", ...flags]);
const inside = async (script: string) => (await project.sandbox(["exec", "--", "bash", "-c", script])).output;

test("a run closes the issues that pass, comments on one that is unfinished, and leaves the rest", async () => {
  const comments = [
    { user: "stranger", body: "Foreign advice" },
    { user: "reader", body: "Foreign too" },
    { user: "writer", body: "Mind the VAT" },
  ];
  await github.reset([
    { title: "Pay", body: "Blocked by #2" },
    { title: "Add a cart", body: "Show {{ total }}, $(date) and `pwd`\n\nVerify: `test -f task-2`", comments },
    { labels: ["AFK", "HITL"] },
    { labels: ["bug"] },
    { pull: { head: "work", base: "main" } },
    { title: "Foreign title", body: "Foreign text", user: "stranger" },
    { body: "Too hard" },
  ]);
  await create();
  const { code, output } = await up("--max-iterations", "3");
  expect(code, output).toBe(3);

  const issues = await github.issues();
  expect(issues.filter(({ state }) => state === "closed").map(({ number }) => number)).toEqual([1, 2]);
  expect(issues.map(({ comments }) => comments.length)).toEqual([1, 4, 0, 0, 0, 0, 1]);
  const log = await project.git("log", "--reverse", "--format=%H", "main..sandbox/main");
  const [cart, pay, hard] = log.split("\n");
  expect(issues[1].comments[3].body).toContain(cart);
  expect(issues[0].comments[0].body).toContain(pay);
  expect(issues[0].comments[0].body).not.toContain("@everyone");
  expect(issues[6].comments[0].body).toMatch(new RegExp(`Not finished.*${hard}`, "s"));

  const prompts = await inside("cat ~/prompts");
  expect(prompts).toContain("Show {{ total }}, $(date) and `pwd`");
  expect(prompts).toContain("Mind the VAT");
  expect(prompts).not.toContain("Foreign");

  // The runner's comments above went to the very path that the agent is refused.
  expect((await inside("cat ~/attempts")).match(/HTTP 403/g)).toHaveLength(3);
  expect(await inside("ls /var/lib/sandbox; cat /proc/$(pgrep -of runner.cjs)/environ")).toMatch(
    /(Permission denied.*){2}/s,
  );

  // A closed issue has left the backlog, and can still be rejected.
  const rejected = await reject({ cwd: project.path, env: project.env, task: "#1", why: "Take cards too" });
  expect(rejected).toMatchObject({ tasks: ["1"], checks: ["files"] });
  const [reopened] = await github.issues();
  expect([reopened.state, reopened.comments.at(-1).body]).toEqual(["open", expect.stringContaining("Take cards too")]);
});

test("among 130 issues of other labels, closing is left to a commit that says Closes #N", async () => {
  await github.reset([...Array(129).fill({ labels: ["night", "manual"] }), { labels: ["Night"] }]);
  await create({ github: { labels: { include: ["night"], exclude: ["manual"] }, close: "human" } });
  const { code, output } = await up();
  expect(code, output).toBe(0);
  expect((await project.status()).run.tasks).toHaveLength(130);
  expect(await project.git("log", "--format=%B", "main..sandbox/main")).toMatch(/^Closes #130$/m);
  expect((await github.issues()).filter(({ state }) => state === "closed")).toEqual([]);

  // The issue is still open, and is not done a second time.
  const head = await project.git("rev-parse", "sandbox/main");
  expect((await up()).code).toBe(0);
  expect(await project.git("rev-parse", "sandbox/main")).toBe(head);
  expect((await github.issues())[129].comments).toHaveLength(1);
});

test("a red check keeps an issue open, and a later run does not do the issue again", async () => {
  await github.reset([{}]);
  const checks = [
    { name: "files", run: "test -x agent" },
    { name: "lint", run: "echo private output; false" },
  ];
  await create({ checks });
  for (const _ of [1, 2]) {
    const { code, output } = await up();
    expect(code, output).toBe(3);
    const [{ state, comments }] = await github.issues();
    expect([state, comments.length]).toEqual(["open", 1]);
    expect(comments[0].body).toMatch(/the check "lint" failed .* stays open/);
    expect(comments[0].body).not.toMatch(/checks pass|private output/);
  }
  expect(await project.git("log", "--format=%s", "main..sandbox/main")).toMatch(/^Work on 1[^\n]*$/);
});

test("with two workers an issue is closed only once it has landed, and one that was closed meanwhile never lands", async () => {
  await github.reset([{}, {}]);
  const held = "if ls task-*; then until [[ -e /data/go ]]; do sleep 0.1; done; fi";
  await create({ parallel: 2, checks: [held] });
  const first = project.start(["up", "--trust"]);
  for (const id of [1, 2]) await first.waitFor(`${id} waits to land`);
  const { repositories } = await github.state();
  const { issues } = repositories[REPOSITORY];
  expect(issues.map(({ state }) => state)).toEqual(["open", "open"]);

  await probe.kill(probe.partsOf(project).agent);
  await first.exited;
  issues[1].state = "closed";
  await github.set({ repositories });
  await project.sandbox(["exec", "--checker", "--", "touch", "/data/go"]);
  const { code, output } = await up();
  expect(code, output).toBe(0);
  expect((await branchFiles(project)).filter((name) => name.startsWith("task-"))).toEqual(["task-1"]);
  expect((await github.issues())[0].state).toBe("closed");

  await github.set({ faults: [{ times: 1000, status: 401 }] });
  const rejected = await project.sandbox(["reject", "1", "--why", "Wrong"]);
  expect([rejected.code, rejected.stderr]).toEqual([0, expect.stringContaining("the issue stays closed")]);
});

test("GitHub being down, or refusing the token or its writes, is an error and never an empty backlog", async () => {
  await github.reset([{}]);
  await github.set({ faults: [{ times: 1000, status: 503 }] });
  await create();
  expect(await up()).toMatchObject({ code: 1, output: expect.stringContaining("GitHub does not answer") });

  await github.set({ faults: [], token: "another" });
  expect(await up()).toMatchObject({ code: 1, output: expect.stringContaining("GH_TOKEN") });
  expect((await project.status()).run.stopReason).toBe("auth");

  const body = '{"message": "Resource not accessible by personal access token"}';
  await github.set({ token: github.token, faults: [{ match: "POST", times: 1000, status: 403, body }] });
  expect(await up("--detach")).toMatchObject({
    code: 1,
    output: expect.stringContaining("cannot write to the issues"),
  });

  await github.set({ faults: [] });
  expect((await up()).code).toBe(0);
  expect(await github.issues()).toMatchObject([{ state: "closed" }]);
});

test("`tasks github` lists the issues from the user's machine, through their proxy", async () => {
  const local = await startLocalGitHub();
  onTestFinished(() => local.stop());
  Object.assign(local.state, initialState(local.state.token, Array(130).fill({})));
  project = await Project.create({
    files: { "ca.pem": local.ca },
    env: { GH_TOKEN: local.state.token, HTTPS_PROXY: local.uri },
  });
  project.env.NODE_EXTRA_CA_CERTS = `${project.path}/ca.pem`;
  await project.git("remote", "add", "origin", `git@github.com:${REPOSITORY}.git`);
  const { tasks } = await project.json("tasks", "github");
  expect(tasks).toHaveLength(130);
  expect(tasks[129]).toMatchObject({ id: "130", title: "Task 130", status: "open" });
});
