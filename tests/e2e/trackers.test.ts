import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { GitHub } from "../support/github.js";
import { Project } from "../support/project.js";
import { issuesIn } from "../support/trackers/issues.js";
import { JIRA_EMAIL } from "../support/trackers/jira.js";
import { linearSchema } from "../support/trackers/linear-schema.js";
import { PLACES, startLocalTrackers } from "../support/trackers/local.js";
import { ENTERPRISE, JIRA, OWN_GITLAB, TRACKER_HOSTS } from "../support/trackers/server.js";
import { Uplink } from "../support/uplink.js";

// One sandbox works a night on each tracker in turn. tests/integration/trackers has the rest of their behaviour.

/** Keeps its prompt, and makes a request of the runner's for itself, as named by its task. */
const AGENT = `#!/bin/bash
prompt=$(tee -a ~/prompts)
curl -sS -w ' %{http_code}\\n' -d '{}' "$(grep -om1 'https://[^ ]*' <<< "\${prompt#*Try }")" > ~/attempt 2>&1
date +%N > "task-$SANDBOX_TASK_ID" && git add -A && git commit -qm "Work on $SANDBOX_TASK_ID"
echo "<promise>DONE</promise>"
`;
const GITLAB_URL = PLACES["GitLab on a server of its own"].url;
const CONFIG = {
  template: "node-24",
  agent: { command: "./agent" },
  pick: "order",
  checks: [{ name: "files", run: "test -x agent" }],
  github: { url: `https://${ENTERPRISE}`, repository: "acme/shop" },
  gitlab: { url: GITLAB_URL },
  linear: { team: "SHOP" },
  jira: { url: `https://${JIRA}`, project: "SHOP" },
  // The agent may reach this one, and must still not get the token there.
  network: { allow: ["api.linear.app"] },
};

let uplink: Uplink;
let trackers: GitHub;
let project: Project;

beforeAll(async () => {
  uplink = await Uplink.create();
  const script = assetPath("tests/support/trackers/main.ts");
  trackers = await GitHub.start(uplink, {
    hosts: TRACKER_HOSTS,
    script,
    files: { "/srv/linear.graphql": linearSchema() },
  });
  const tokens = ["GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "LINEAR_API_KEY", "JIRA_API_TOKEN"];
  const env = { JIRA_EMAIL, ...Object.fromEntries(tokens.map((name) => [name, trackers.token])) };
  project = await Project.create({ uplink, files: { agent: AGENT }, env, config: CONFIG });
  await project.git("remote", "add", "origin", `git@${OWN_GITLAB}:acme/shop.git`);
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

const inside = async (script: string) => (await project.sandbox(["exec", "--", "bash", "-c", script])).output;

/** The agent tries `url`, to which the runner posts its comments, and must meet the `refusal`. */
async function night(tasks: string, url: string, refusal: RegExp) {
  const comments = [{ user: "stranger", body: "Foreign advice" }];
  const body = `Try ${url} first`;
  await trackers.reset([{ title: "Pay", body, blockedBy: [2] }, { body, comments }, { labels: ["afk", "hitl"] }]);
  const { code, output } = await project.sandbox(["up", "--trust", "--tasks", tasks]);
  expect(code, output).toBe(0);

  const state = await trackers.state();
  const issues = issuesIn(state);
  expect(issues.map((issue) => [issue.state, issue.comments.length, issue.labels.length])).toEqual([
    ["closed", 1, 1],
    ["closed", 2, 1],
    ["open", 0, 2],
  ]);
  const [last, first] = (await project.git("log", "-2", "--format=%H", "sandbox/main")).split("\n");
  expect([issues[1].comments[1].body, issues[0].comments[0].body]).toEqual(
    [first, last].map((hash) => expect.stringContaining(hash)),
  );
  expect(state.requests.filter((seen) => seen.body?.includes("v1 working"))).toHaveLength(2);

  const [attempt, kept] = (await inside("cat ~/attempt; echo ====; cat ~/prompts; env")).split("====\n");
  expect(attempt).toMatch(refusal);
  expect(state.requests.filter((seen) => seen.body === "{}" && seen.authorization && seen.status !== 422)).toEqual([]);
  expect(kept).toContain(url);
  expect(kept).not.toMatch(new RegExp(`Foreign|${trackers.token}`));
}

test("a night on GitLab closes the issues in order, with a token that the agent cannot use", () =>
  night("gitlab", `${GITLAB_URL}/api/v4/projects/acme%2Fshop/issues/1/notes`, /403/));

test("rejecting a task reopens its issue, with the reason", async () => {
  const { code, output } = await project.sandbox(["reject", "1", "--why", "Use the existing mailer"]);
  expect(code, output).toBe(0);
  const [{ state, comments }] = await trackers.issues();
  expect([state, comments.at(-1).body]).toEqual(["open", expect.stringMatching(/rejected.*existing mailer/s)]);
});

test.each([
  ["linear", "https://api.linear.app/graphql", /Authentication required/],
  ["jira", `https://${JIRA}/rest/api/3/issue/SHOP-1/comment`, /403/],
  ["github", `https://${ENTERPRISE}/api/v3/repos/acme/shop/issues/1/comments`, / 403$/m],
])("a night on %s does the same", night);

test("pr opens a merge request on GitLab, from this machine", async () => {
  const local = await startLocalTrackers();
  onTestFinished(() => local.stop());
  project.write({
    "../ca.pem": local.ca,
    "../home/.config/sandbox/config.yaml": `network: {ca: ${project.root}/ca.pem}`,
  });
  await project.git("init", "--quiet", "--bare", "../remote.git");
  await project.git("config", "remote.origin.pushurl", `${project.root}/remote.git`);
  const env = { GITLAB_TOKEN: local.state.token, HTTPS_PROXY: local.uri };
  const { code, output } = await project.sandbox(["pr"], { env });
  expect(code, output).toBe(0);
  expect(output).toContain("Opened the draft merge request !1, sandbox/main into main");
  expect(issuesIn(local.state)).toMatchObject([
    { title: expect.stringMatching(/^Draft: /), body: expect.stringContaining("Pay") },
  ]);
  expect(await project.git("-C", "../remote.git", "rev-parse", "sandbox/main")).toBe(
    await project.git("rev-parse", "sandbox/main"),
  );
});
