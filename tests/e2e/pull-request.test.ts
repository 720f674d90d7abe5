import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { runnerLogin } from "../../src/egress/access-log.js";
import { LOG_HOST } from "../support/github/state.js";
import { GitHub, REPOSITORY } from "../support/github.js";
import { lastRun, prd, scriptedAgent } from "../support/loop.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";
import { Rig } from "../support/walls/rig.js";

const BRANCH = "sandbox/main";
const URL = `https://github.com/${REPOSITORY}.git`;
const API = `https://api.github.com/repos/${REPOSITORY}`;

let uplink: Uplink;
let github: GitHub;

beforeAll(async () => {
  uplink = await Uplink.create();
  github = await GitHub.start(uplink);
});
afterAll(() => uplink?.remove());

const until = <T>(check: () => Promise<T>) => vi.waitFor(check, { timeout: 120_000, interval: 1_000 });
const onGitHub = (...args: string[]) => github.git(REPOSITORY, ...args);

/** Stands for the user's `git push`, since their machine has no way to the uplink. */
async function pushAsUser(project: Project, branch: string) {
  const source = join(project.root, "push.bundle");
  await project.git("bundle", "create", "--quiet", source, branch);
  await github.container.copyFilesToContainer([{ source, target: "/srv/push.bundle" }]);
  await onGitHub("fetch", "--quiet", "/srv/push.bundle", `+${branch}:${branch}`);
}

const AGENT = scriptedAgent({
  // git sends a push of over 1 MiB in chunks, after a probe.
  A: `head -c 2000000 /dev/urandom >photo.bin; save "Add a photo"; finish`,
  B: `git push ${URL} HEAD:refs/heads/${BRANCH} 2>~/attempt; echo total >cart.txt; save "Add a cart"; finish`,
  "pr-1-1": `echo sum >cart.txt; save "Rename the total"; finish`,
  "pr-1-2": `echo fixed >ci.txt; save "Mend the test"; finish`,
  "pr-1-3": `mkdir -p .github/workflows; echo "on: push" >.github/workflows/lint.yml; save "Lint in CI"; finish`,
});

test("a night with --pr, --watch and two workers keeps a pull request, and answers its reviewers and its CI", async () => {
  await github.reset();
  const project = await Project.create({
    uplink,
    files: { "agent.sh": AGENT, "prd.json": prd(["A", "B"]) },
    env: { GH_TOKEN: github.token },
    config: { template: "node-24", agent: { command: "./agent.sh" }, checks: ["test -x agent.sh"] },
  });
  let log = "";
  onTestFailed(() => console.log(log));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") log = (await project.sandbox(["logs"])).output;
    await project.remove();
  });
  await project.git("remote", "add", "origin", URL);
  await pushAsUser(project, "main");
  await project.git("update-ref", "refs/remotes/origin/main", "main");
  const up = (...flags: string[]) => project.sandbox(["up", "--trust", "--detach", ...flags]);
  const pull = async () => (await github.issues())[0];
  const tip = () => onGitHub("rev-parse", BRANCH);
  const commitOf = (subject: string) => onGitHub("log", "--format=%H", `--grep=${subject}`, BRANCH);

  await github.set({ isReadOnly: true });
  expect(await up("--pr")).toMatchObject({ code: 1, output: expect.stringContaining("token cannot push") });
  await github.set({ isReadOnly: false });
  const { code, output } = await up("--watch-interval", "1s", "--parallel", "2");
  expect(code, output).toBe(0);
  expect(output).toContain(`pull request: ${BRANCH} into main of github.com/${REPOSITORY}`);

  // No command of the user's is running from here on, unless one is named.
  await until(async () => expect((await pull())?.title).toMatch(/^Task [AB], and 1 more task$/));
  expect((await pull()).pull).toEqual({ head: BRANCH, base: "main", draft: true });
  expect(await onGitHub("show", `${BRANCH}:cart.txt`)).toBe("total");

  // An `up` that joins the run sends the proxy its rules again.
  expect((await up()).code).toBe(0);
  await github.add(
    "reviewComments",
    { id: 1, user: "writer", path: "cart.txt", body: "Call it the sum" },
    { id: 2, user: "stranger", path: "cart.txt", body: "Foreign advice" },
  );
  const replies = async (thread: number) => (await pull()).reviewComments.filter(({ to }) => to === thread);
  await until(async () => expect(await replies(1)).toHaveLength(1));
  expect((await replies(1))[0].body).toMatch(new RegExp(`Addressed in ${await commitOf("Rename the total")}\\b`));

  const failure = "FAIL cart.test.js\n##[error]Exit code 1.";
  await github.add("workflowRuns", { commit: await tip(), branch: BRANCH, conclusion: "failure", log: failure });
  await until(async () => expect((await pull()).comments).toHaveLength(1));
  expect((await pull()).comments[0].body).toMatch(new RegExp(`Addressed in ${await commitOf("Mend the test")}\\b`));

  const colleague = ["-c", "user.name=Colleague", "-c", "user.email=colleague@example.com"];
  const theirs = await onGitHub(...colleague, "commit-tree", "-p", BRANCH, "-m", "By hand", `${BRANCH}^{tree}`);
  await onGitHub("update-ref", `refs/heads/${BRANCH}`, theirs);
  await until(async () => expect((await project.status()).run.good).toBe(theirs));

  await github.add("reviewComments", { id: 3, user: "writer", body: "Lint it in CI" });
  await until(async () => expect((await pull()).body).toContain("Not all of this is pushed"));
  const told = /CI workflow .*lint\.yml.*sandbox pr main/s;
  await until(async () => expect((await project.sandbox(["status"])).output).toMatch(told));
  expect([await tip(), await replies(3)]).toEqual([theirs, []]);
  await project.json("fetch");
  await pushAsUser(project, BRANCH);
  await until(async () => expect(await replies(3)).toHaveLength(1));

  expect((await project.sandbox(["exec", "--worker", "2", "--", "cat", "/home/agent/attempt"])).output).toContain(
    "Blocked by the sandbox",
  );
  expect((await project.sandbox(["stop"])).code).toBe(0);
  const run = await until(async () => {
    const found = await lastRun(project);
    expect(found.stopReason).toBe("stopped");
    return found;
  });
  expect(run.pullRequest).toMatchObject({ number: 1, commit: await tip(), problems: [] });
  expect(run.prompts("pr-1-1")).toEqual([expect.stringContaining("Call it the sum")]);
  expect(run.prompts("pr-1-2")).toEqual([expect.stringContaining(failure)]);
  expect(run.prompts().join()).not.toContain("Foreign");
  expect(await github.issues()).toHaveLength(1);
  expect(await onGitHub("rev-parse", "main")).toBe(await project.git("rev-parse", "main"));
});

test("the runner can push only its branch, and the agent gains nothing", async () => {
  await github.reset();
  await github.set({ workflowRuns: [{ commit: "", branch: "", conclusion: "failure", log: "The log" }] });
  const site = { url: "https://github.com", repository: REPOSITORY };
  const setting = { pull: { site, branch: "sandbox/walls" }, env: { GH_TOKEN: github.token } };
  const rig = await Rig.start(uplink, setting);
  onTestFinished(() => rig.remove());

  const push = (refs: string) => `git push --force ${URL} ${refs}`;
  const mayDo = {
    "read the repository": `git ls-remote ${URL}`,
    "push the branch": push("HEAD:refs/heads/sandbox/walls"),
    "list pull requests": `curl -fsS ${API}/pulls`,
    "read a log": `curl -fsS "https://${LOG_HOST}/1?sig=signed"`,
  };
  const mayNot = {
    "push another branch": push("HEAD:refs/heads/other"),
    "push a longer name": push("HEAD:refs/heads/sandbox/walls-2"),
    "push a tag": push("HEAD:refs/tags/v1"),
    "push two branches": push("HEAD~:refs/heads/sandbox/walls HEAD:refs/heads/second"),
    "delete the branch": push(":refs/heads/sandbox/walls"),
    "read another repository": "curl -fsS https://api.github.com/repos/acme/secrets/issues",
  };
  const attempts = Object.entries({ ...mayDo, ...mayNot });
  const succeeding = async (prelude = "") => {
    const commits = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m";
    const repository = `cd "$(mktemp -d)"; git init -q; ${commits} One; ${commits} Two`;
    const lines = attempts.map(([what, command]) => `(${command}) >&2 && echo "${what}"`);
    const { stdout, stderr } = await rig.run("bash", "-c", [repository, prelude, ...lines].join("\n"));
    return { done: stdout.split("\n").filter(Boolean), stderr };
  };

  expect((await succeeding()).done).toEqual([]);
  expect((await github.state()).requests).toEqual([]);

  const before = await onGitHub("for-each-ref", "--format=%(refname)");
  const login = `export https_proxy=http://${runnerLogin(rig.runnerToken)}@proxy:3128 GIT_HTTP_PROXY_AUTHMETHOD=basic`;
  const asRunner = await succeeding(login);
  expect(asRunner.done, asRunner.stderr).toEqual(Object.keys(mayDo));
  expect(await onGitHub("for-each-ref", "--format=%(refname)")).toBe(`${before}\nrefs/heads/sandbox/walls`);

  // With every wall open, GitHub itself refuses none of it.
  await rig.apply({ ...setting, github: { access: "full", from: "github", ...site }, network: { allow: [LOG_HOST] } });
  const open = await succeeding();
  expect(open.done, open.stderr).toEqual(attempts.map(([what]) => what));
});
