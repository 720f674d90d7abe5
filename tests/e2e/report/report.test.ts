import { existsSync, mkdirSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Project } from "../../support/project.js";
import { checklist, projectWith, release, run } from "../cli/project.js";

const AGENT = `#!/bin/bash
echo "Working on $SANDBOX_TASK_ID"
case $SANDBOX_TASK_ID in
  hooked) mkdir .husky; echo true >.husky/pre-commit; rm old.test.js; echo "Hooks are hard to find." >>feedback.md ;;
  stuck) curl --silent --output /dev/null https://denied.example; touch broken ;;
  slow) until [[ -e $HOME/go-slow ]]; do sleep 0.1; done; touch slow.txt ;;
  *) touch "$SANDBOX_TASK_ID.txt" ;;
esac
echo "<promise>DONE</promise>"
`;

let project: Project;
const noDocker = () => ({ env: { DOCKER_HOST: `unix://${project.root}/no.sock` } });

beforeAll(async () => {
  const files = { agent: AGENT, "old.test.js": 'test("old", () => {});\n' };
  project = await projectWith(["hooked", "stuck", "slow"], { files, config: { limits: { attempts: 1 } } });
});
afterAll(() => project?.remove());

test("with nothing to report on, and with wrong flags, it says what to do", async () => {
  expect((await run(project, "report")).stdout).toContain("sandbox up");
  expect(await project.json("report")).toEqual([]);
  expect((await run(project, "report nobody", 2)).stderr).toContain("no sandbox named nobody");
  expect((await run(project, "report --json --markdown", 2)).stderr).toContain("cannot be used with");
});

test("a run that nobody follows is reported as far as it has come, with its commits fetched", async () => {
  await run(project, "up --detach");
  const logs = project.start(["logs", "-f", "--json"]);
  await logs.waitFor(/Working on slow/);
  logs.kill("SIGKILL");

  const { stdout } = await run(project, "report");
  expect(stdout).toMatch(/Still running: iteration 3, on slow.*Look before you merge.*│ it is broken/s);
  expect(stdout).toMatch(/old.test.js: deletes this test file.*\.husky\/pre-commit.*Hooks are hard to find/s);
  const [, rescue] = /its work: git (.*)/.exec(stdout);
  expect(await project.git(...rescue.split(" "))).toContain("b/broken");
  const [, allow] = /to allow that: sandbox (.*)/.exec(stdout);
  expect((await run(project, allow)).output).toContain("denied.example");
});

test("the end of a run names the report, which can then be read with no Docker", async () => {
  const logs = project.start(["logs", "-f"]);
  await logs.waitFor(/Working on slow/);
  await release(project, "slow");
  expect((await logs.exited).stdout).toContain("sandbox report main");

  const { stdout, stderr } = await run(project, "report --markdown", 0, noDocker());
  expect(stdout).toContain("**Ended (blocked):**");
  expect(stderr).toContain("from the copy on this machine");
});

test("what is left uncommitted after the run is told", async () => {
  expect((await project.json("report", "main")).unchecked).toBeNull();
  await run(project, "exec -- touch left.txt");
  expect((await run(project, "report")).stdout).toContain("Will not be merged: uncommitted changes");
});

test("a stopped sandbox has its report, and its page has the real diff, prompt and transcript", async () => {
  await run(project, "down");
  expect(await project.json("report", "main")).toMatchObject({ state: "stopped", counts: { done: 2, blocked: 1 } });
  await run(project, "report --html ../night.html");
  expect(project.read("../night.html")).toMatch(/<del>-test\(&quot;old.*You are working alone.*Working on hooked/s);
  expect((await run(project, "report --html no/such/folder.html", 2)).stderr).toContain("cannot write");
  expect((await run(project, "report --run 2", 2)).stderr).toContain("Its last run is 1");
});

test("rm refuses to lose the report, which then outlives it and a later sandbox of its name", async () => {
  const obstacle = `${project.path}/.git/sandbox/main/reports/1/run-1.jsonl.gz.new`;
  mkdirSync(obstacle);
  expect((await run(project, "rm", 1)).stderr).toContain("no copy of its report could be kept");
  rmSync(obstacle, { recursive: true });
  await run(project, "rm");
  expect(await project.json("report")).toMatchObject([{ id: "main@1", state: "removed", work: { verdict: "look" } }]);

  project.write({ "PROGRESS.md": checklist("fresh") });
  await project.commit("Plan more");
  await run(project, "up");
  expect(existsSync(`${project.path}/.git/sandbox/main/reports/2`)).toBe(true);
  expect(await project.json("report", "--all")).toMatchObject([
    { id: "main@2", state: "idle", done: [{ id: "fresh" }], flagged: [], feedback: [] },
    { id: "main@1", done: [{ id: "hooked" }, { id: "slow" }], work: { verdict: "look" } },
  ]);
  expect((await run(project, "report --all")).stdout).toMatch(/^NAME .*\nmain .*\nmain@1 +Ended \(blocked\)/);
});
