import { expect, it, onTestFinished } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { addTasks, readTasks } from "../../../src/controller/backlog.js";
import { openRepository } from "../../../src/git/repository.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { initialState, REPOSITORY } from "../../support/github/state.js";
import { AUDIT, DRY_RUN, planOf, projectWith, refusalOf } from "./planning.js";

async function setUp() {
  const github = await startLocalGitHub();
  onTestFinished(() => github.stop());
  Object.assign(github.state, initialState(github.state.token, [{}, { labels: ["afk", "hitl"] }, { labels: [] }]));
  const config = "tasks: github\nnetwork: {ca: ca.pem}";
  const project = await projectWith({ "sandbox.yaml": config, "ca.pem": github.ca, "s.md": "Spec" });
  await project.git("remote", "add", "origin", `git@github.com:${REPOSITORY}.git`);
  Object.assign(project.env, { GH_TOKEN: github.state.token, HTTPS_PROXY: github.uri });
  return { github, project };
}

it("GitHub is asked only once the project's file is approved", async () => {
  const { github, project } = await setUp();
  await refusalOf(planOf(project, {}, { approve: async () => false }));
  expect((await planOf(project, {}, DRY_RUN)).job.backlog.content).toBeUndefined();
  expect(github.tunnels).toEqual([]);

  const plan = await planOf(project, { only: ["#1"] });
  const said = plan.notices.map(({ text }) => text).join("\n");
  expect(said).toContain("backlog: github.com/acme/shop, 2 tasks (1 open, 1 for a human)");
  expect(said).toContain("GitHub access to acme/shop: read");
  expect(plan.run.work).toMatchObject({ source: { close: "runner" }, policy: { only: ["1"], pick: "agent" } });
  expect(await refusalOf(planOf(project, { only: ["3"] }))).toContain('has the id "3"');
});

it("a token that GitHub refuses stops the plan", async () => {
  const { project } = await setUp();
  project.env.GH_TOKEN = "made-up-and-wrong";
  await expect(planOf(project)).rejects.toThrow("does not accept the token");
});

it("listing the issues does not trust a project's CA until it is approved", async () => {
  const { github, project } = await setUp();
  const list = async () => readTasks(await openRepository(project.path), project.path, undefined, project.env);
  expect(await list().catch(explain)).toMatch(/certificate/);
  expect(github.state.requests).toEqual([]);
  await planOf(project, { loop: false });
  expect(await list()).toMatchObject({ label: "github.com/acme/shop", tasks: [{ id: "1" }, { id: "2" }] });
});

it("an audit's findings become issues and comments", async () => {
  const { github, project } = await setUp();
  const plan = await planOf(project, { spec: "s.md" }, AUDIT);
  await addTasks(plan, [{ title: "Add a form", body: "" }], [{ id: "1", note: "Say which page." }], project.env);
  const { issues } = github.state.repositories[REPOSITORY];
  expect(issues[0].comments[0].body).toContain("Say which page.");
  expect(issues.at(-1)).toMatchObject({ title: "Add a form", labels: ["afk"] });
});
