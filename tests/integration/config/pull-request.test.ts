import { expect, test } from "vitest";
import { loopOf, planOf, projectWith, refusalOf, TASKS } from "./planning.js";

const PR = { pr: true };
const GITHUB = "git@github.com:acme/shop.git";

async function withRemotes(remotes: Record<string, string>, config = "") {
  const project = await projectWith({ ...TASKS, "sandbox.yaml": `template: node-24\n${config}` });
  for (const [name, url] of Object.entries(remotes)) await project.git("remote", "add", name, url);
  project.env.GH_TOKEN = "made-up-token";
  return project;
}

test("--pr gives the runner a way to its own branch, and changes nothing for the agent", async () => {
  const project = await withRemotes({ origin: GITHUB });
  const [without, plan] = [await planOf(project), await planOf(project, PR)];
  const { grants } = plan.secrets.policy;
  expect(grants.filter(({ runnerOnly }) => !runnerOnly)).toEqual(without.secrets.policy.grants);
  expect(plan.walls.agentEnv).toEqual(without.walls.agentEnv);
  const pushes = grants.filter(({ methods, paths }) => methods?.includes("POST") && /receive-pack/.test(`${paths}`));
  expect(pushes).toMatchObject([{ runnerOnly: true, onlyRef: "refs/heads/sandbox/main" }]);
  expect(plan.run.work.pull).toMatchObject({ site: { repository: "acme/shop" }, branch: "sandbox/main", rounds: 5 });
  expect(JSON.stringify(plan.run)).not.toContain("made-up-token");
  expect(without.run.work.pull).toBeUndefined();
});

test("the base is the current branch once that is pushed, and unpushed commits are warned of", async () => {
  const project = await withRemotes({ origin: GITHUB });
  const said = async () => (await planOf(project, PR)).notices.map(({ text }) => text).join("\n");
  expect(await said()).toMatch(/into the default branch of github.com\/acme\/shop.*also pushes 1 commit of yours/s);
  await project.git("update-ref", "refs/remotes/origin/main", "HEAD");
  expect(await said()).toContain("sandbox/main into main of");
  expect(await said()).not.toContain("also pushes");
});

test("sandbox.yaml chooses the remote, the base and the rounds", async () => {
  const remotes = { origin: GITHUB, team: "https://github.com/acme/team" };
  const project = await withRemotes(remotes, "pr: { remote: team, base: develop, rounds: 2 }");
  const wanted = { site: { repository: "acme/team" }, base: "develop", rounds: 2 };
  expect((await loopOf(project, PR)).pull).toMatchObject(wanted);
});

test("on an Enterprise Server, the runner reaches no other host, and the token is that server's", async () => {
  const project = await withRemotes(
    { origin: "git@git.acme.test:acme/shop.git" },
    "github: { url: https://git.acme.test }",
  );
  expect(await refusalOf(planOf(project, PR))).toContain("GH_ENTERPRISE_TOKEN");
  project.env.GH_ENTERPRISE_TOKEN = "made-up-too";
  const own = (await planOf(project, PR)).secrets.policy.grants.filter(({ runnerOnly }) => runnerOnly);
  expect(new Set(own.map(({ host }) => host))).toEqual(new Set(["git.acme.test"]));
});

test.for<[string, RegExp, Record<string, string>, object?, string?]>([
  ["no remote", /needs a remote on GitHub.*--no-pr/s, {}],
  ["a remote on GitLab", /only with GitHub.*sandbox pr/s, { origin: "git@gitlab.com:acme/shop.git" }],
  ["a mounted tree", /with --mount the commits go to yours/, { origin: GITHUB }, { mount: true }],
  ["a remote that is not there", /no remote named team/, { origin: GITHUB }, {}, "pr: { remote: team }"],
  ["no rounds", /pr\.rounds/, { origin: GITHUB }, {}, "pr: { rounds: 0 }"],
])("--pr is refused with %s", async ([, message, remotes, flags, config]) => {
  expect(await refusalOf(planOf(await withRemotes(remotes, config), { ...PR, ...flags }))).toMatch(message);
});

test("--pr is refused without a token", async () => {
  const project = await withRemotes({ origin: GITHUB });
  project.env.GH_TOKEN = "";
  expect(await refusalOf(planOf(project, PR))).toMatch(/--pr needs a GitHub token.*GH_TOKEN/s);
});
