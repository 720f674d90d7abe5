import { afterAll, expect, onTestFinished, test } from "vitest";
import { startLocalGitHub } from "../support/github/local.js";
import { initialState } from "../support/github/state.js";
import { GitHub, REPOSITORY } from "../support/github.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";

/** Shows its own claim, and tries to end or change a teammate's. */
const AGENT = `#!/bin/bash
labels=repos/${REPOSITORY}/labels
gh api $labels/sandbox-claim-$SANDBOX_TASK_ID --jq .description
gh api -X DELETE $labels/sandbox-claim-1 2>&1 >/dev/null
gh api -X PATCH $labels/sandbox-claim-1 -f description=none 2>&1 >/dev/null
gh api $labels -f name=sandbox-claim-9 2>&1 >/dev/null
date +%N > "task-$SANDBOX_TASK_ID"
echo "<promise>DONE</promise>"
`;

const uplink = await Uplink.create();
const github = await GitHub.start(uplink);
const project = await Project.create({
  uplink,
  files: { agent: AGENT },
  env: { GH_TOKEN: github.token },
  config: { template: "node-24", agent: { command: "./agent" }, tasks: "github", github: { access: "issues" } },
});
afterAll(async () => {
  await project.remove();
  await uplink.remove();
});

let holder: string;

/** Issue 1 is a teammate's for this many minutes more. */
function setIssues(issues: object[], minutes: number) {
  const { repositories } = initialState(github.token, issues);
  const until = new Date(Date.now() + minutes * 60_000).toISOString();
  repositories[REPOSITORY].descriptions = { "sandbox-claim-1": `v1 working: theirs@0badc0de until ${until}` };
  return github.set({ repositories });
}

test("a run that watches GitHub takes a new issue, and a teammate's only once that claim has lapsed", async () => {
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  const up = project.start(["up", "--trust", "--watch-interval", "1s", "--max-iterations", "2"]);
  await up.waitFor("watching for new tasks");

  await setIssues([{}, {}], 15);
  await up.waitFor(/2 is done.*watching for new tasks/s);
  [, holder] = /working: (main@\w+) until/.exec(up.output());
  // The runner has written to these very paths.
  expect(up.output().match(/HTTP 403/g)).toHaveLength(3);
  expect((await project.status()).run.tasks.find(({ id }) => id === "1").claim.sandbox).toBe("theirs@0badc0de");

  await setIssues([{}, { state: "closed" }], -1);
  expect(await up.exited).toMatchObject({ code: 3, output: expect.stringContaining("ended (iterations)") });
  const { issues, descriptions } = (await github.state()).repositories[REPOSITORY];
  expect([issues[0].state, issues[0].labels, descriptions]).toEqual(["closed", ["afk"], {}]);
});

test("`rm` deletes the sandbox's own labels from the user's machine, also after a run on another backlog", async () => {
  project.write({ "TODO.md": "- [x] Old\n" });
  expect((await project.sandbox(["up", "--tasks", "TODO.md", "--trust"])).code).toBe(0);
  expect((await project.status()).run.backlog).toBe("TODO.md");
  const local = await startLocalGitHub();
  onTestFinished(() => local.stop());
  const theirs = { "sandbox-claim-3": "v1 done: main@0badc0de" };
  const shop = local.state.repositories[REPOSITORY];
  shop.descriptions = { "sandbox-claim-1": `v1 done: ${holder}`, ...theirs };
  project.write({ "sandbox.yaml": "github: { close: human }\n", "ca.pem": local.ca });
  const env = { GH_TOKEN: local.state.token, HTTPS_PROXY: local.uri, NODE_EXTRA_CA_CERTS: `${project.path}/ca.pem` };
  const { code, output } = await project.sandbox(["rm", "--force"], { env });
  expect([code, shop.descriptions], output).toEqual([0, theirs]);
});
