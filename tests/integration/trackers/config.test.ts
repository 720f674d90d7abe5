import { afterAll, beforeEach, expect, test } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { readTasks } from "../../../src/controller/backlog.js";
import { markersFor } from "../../../src/controller/compose/markers.js";
import { remoteToPush } from "../../../src/controller/ship/push.js";
import { openRepository } from "../../../src/git/repository.js";
import { initialState } from "../../support/github/state.js";
import { JIRA_EMAIL } from "../../support/trackers/jira.js";
import { PLACES, startLocalTrackers } from "../../support/trackers/local.js";
import { ENTERPRISE, JIRA, OWN_GITLAB } from "../../support/trackers/server.js";
import { configOf, DRY_RUN, planOf, projectWith, refusalOf, USER_FILE } from "../config/planning.js";

const trackers = await startLocalTrackers();
const { state } = trackers;
afterAll(() => trackers.stop());
beforeEach(() => void Object.assign(state, initialState(state.token, [{}])));

const GITLAB_URL = PLACES["GitLab on a server of its own"].url;

async function projectOn(config: string, remote?: string, own = "") {
  const project = await projectWith({
    "sandbox.yaml": config,
    "../ca.pem": trackers.ca,
    [USER_FILE]: `network: {ca: ../../../ca.pem}\n${own}`,
  });
  if (remote) await project.git("remote", "add", "origin", remote);
  const tokens = ["GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "LINEAR_API_KEY", "JIRA_API_TOKEN"].map((name) => [
    name,
    state.token,
  ]);
  Object.assign(project.env, Object.fromEntries(tokens), { JIRA_EMAIL, HTTPS_PROXY: trackers.uri });
  const list = async () => readTasks(await openRepository(project.path), project.path, undefined, project.env);
  return { project, list };
}

test.each([
  ["github", `url: "https://${ENTERPRISE}/"`, `git@${ENTERPRISE}:acme/shop.git`, `${ENTERPRISE}/acme/shop`],
  ["gitlab", `url: "${GITLAB_URL}"`, `${GITLAB_URL}/acme/shop.git`, `${OWN_GITLAB}:8443/gitlab/acme/shop`],
  ["jira", `url: ${JIRA.toUpperCase()}, project: SHOP`, undefined, `${JIRA}/SHOP`],
])("a project's URL for %s gets the token only once it is approved", async (name, section, remote, label) => {
  const { project, list } = await projectOn(`tasks: ${name}\n${name}: {${section}}`, remote);
  const line = `token to https://${label.split("/")[0]}`;
  expect(await refusalOf(list())).toContain(line);
  expect(await refusalOf(planOf(project, { tasks: name }, { approve: async () => false }))).toContain(line);
  await planOf(project, { tasks: name }, DRY_RUN);
  expect(state.requests).toEqual([]);

  const plan = await planOf(project);
  expect(await list()).toMatchObject({ label, tasks: [{ title: "Task 1" }] });
  const hosts = plan.secrets.policy.grants.filter(({ runnerOnly }) => runnerOnly).map(({ host }) => host);
  expect(new Set(hosts)).toEqual(new Set([label.split(/[:/]/)[0]]));
  expect(JSON.stringify([plan.run, plan.walls])).not.toContain(state.token);
  const variables = Object.keys(markersFor(await configOf(project), {}));
  expect(variables).toContain({ github: "GH_ENTERPRISE_TOKEN", gitlab: "GITLAB_TOKEN", jira: "JIRA_EMAIL" }[name]);
});

test("the user's own URL needs no approval, and a project cannot turn its token to the public service", async () => {
  const own = `gitlab: {url: "${GITLAB_URL}"}`;
  const { project, list } = await projectOn("tasks: gitlab\ngitlab: {project: acme/shop}", undefined, own);
  expect((await list()).tasks).toHaveLength(1);
  project.write({ "sandbox.yaml": "tasks: gitlab\ngitlab: {project: acme/shop, url: gitlab.com}" });
  expect(await refusalOf(list())).toContain("send your GitLab token to https://gitlab.com");
});

test("the token for github.com does not go to an Enterprise Server, where the agent's gh is pointed", async () => {
  const { project } = await projectOn(`tasks: github\ngithub: {url: ${ENTERPRISE}, repository: acme/shop}`);
  const { walls } = await planOf(project);
  expect(walls.agentEnv).toMatchObject({ GH_HOST: ENTERPRISE, GH_ENTERPRISE_TOKEN: "held-by-the-sandbox-proxy" });
  expect(walls.gitConfig).toContainEqual([`url.https://${ENTERPRISE}/.insteadOf`, `git@${ENTERPRISE}:`]);
  Object.assign(project.env, { GH_TOKEN: state.token, GH_ENTERPRISE_TOKEN: "" });
  expect(await refusalOf(planOf(project))).toContain("export GH_ENTERPRISE_TOKEN");
});

test.each([
  ["tasks: linear", /which Linear team.*linear\.team: KEY/s],
  ["tasks: jira\njira: {project: SHOP}", /Set `jira.url`/],
  ["tasks: gitlab", /Add a remote on gitlab.com.*gitlab\.url/],
  ["linear: {team: Shop team}", /expected KEY, and got "Shop team"/],
  ["linear: {url: linear.acme.test}", /url/],
  ["gitlab: {url: 'http://git.acme.test'}", /only over https/],
  ["gitlab: {url: 'https://me:pass@git.acme.test'}", /holds a login/],
  ["gitlab: {url: '*.acme.test'}", /wildcard/],
  ["gitlab: {project: acme/../other}", /expected group\/name/],
])("%j is refused with its cause", async (config, cause) => {
  expect(await refusalOf((await projectOn(config)).list())).toMatch(cause);
});

test("a folder of tickets with a tracker's name is still that folder, until the tracker has settings", async () => {
  const { project, list } = await projectOn("tasks: gitlab", "git@gitlab.com:acme/shop.git");
  project.write({ "gitlab/01-cart.md": "# Add a cart\n\nStatus: open\n" });
  await project.commit("Add a ticket");
  expect(await list()).toMatchObject({ label: "gitlab", tasks: [{ title: "Add a cart" }] });
  expect((await planOf(project, { tasks: "gitlab" })).run.work.source).toMatchObject({ from: "files", path: "gitlab" });
  project.write({ "sandbox.yaml": "tasks: gitlab\ngitlab: {}" });
  expect((await list()).label).toBe("gitlab.com/acme/shop");
});

test("a token with a line break in it is refused, and not shown", async () => {
  const { project, list } = await projectOn("tasks: linear\nlinear: {team: SHOP}");
  expect((await list()).label).toBe("linear.app/SHOP");
  project.env.LINEAR_API_KEY = "first-half\nsecond-half";
  expect(await list().catch(explain)).toMatch(/^cannot use the Linear token: it has a line break(?!.*half)/s);
});

test("with remotes on both services, the backlog's gets the request, and otherwise GitHub", async () => {
  const { project } = await projectOn("", "git@gitlab.com:acme/team/shop.git");
  const chosen = async (settings = {}, named?: string) =>
    remoteToPush(await openRepository(project.path), settings, named);
  const onGitLab = { remote: "origin", tracker: { from: "gitlab", repository: "acme/team/shop" } };
  expect(await chosen()).toEqual(onGitLab);
  await project.git("remote", "add", "mirror", "https://github.com/acme/shop");
  expect(await chosen()).toMatchObject({ remote: "mirror" });
  expect([await chosen({ tasks: "gitlab" }), await chosen({}, "origin")]).toEqual([onGitLab, onGitLab]);
});
