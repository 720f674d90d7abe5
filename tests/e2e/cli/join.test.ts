import { afterAll, beforeAll, expect, test } from "vitest";
import { GitHub, REPOSITORY } from "../../support/github.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";
import { madeUpSecret, Origin } from "../../support/walls/origin.js";
import { container, inside, run } from "./project.js";

const KEY = madeUpSecret();
const AGENT = `#!/bin/bash
touch ~/begun
until test -e ~/go; do sleep 0.1; done
touch work
echo "<promise>DONE</promise>"
`;

let uplink, origin, github, project;
beforeAll(async () => {
  uplink = await Uplink.create();
  [origin, github] = await Promise.all([
    Origin.start(uplink, { hosts: ["api.anthropic.com", "new.test"] }),
    GitHub.start(uplink),
  ]);
  await github.reset([{}]);
  project = await Project.create({
    uplink,
    files: { agent: AGENT },
    env: { GH_TOKEN: github.token, ANTHROPIC_API_KEY: KEY },
    config: { template: "node-24", agent: { command: "./agent" }, tasks: "github" },
  });
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  await run(project, "up --trust --detach");
  await inside(project, "until test -e ~/begun; do sleep 0.1; done");
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

/** The keys that reach the model's API when the agent calls it. */
async function keysAtModel() {
  const call = "curl -s -m 10 -o /dev/null -X POST https://api.anthropic.com/v1/messages; true";
  return (await origin.during(() => inside(project, call))).seen.map(({ headers }) => headers["x-api-key"]);
}

test("joining from a shell without the run's credential leaves the proxy alone, or says that it is down", async () => {
  const without = { env: { ANTHROPIC_API_KEY: undefined } };
  expect((await run(project, "up --detach", 0, without)).stderr).toMatch(/stay as they are.*ANTHROPIC_API_KEY/s);
  expect(await keysAtModel()).toEqual([KEY]);

  await container(project, "proxy").kill();
  expect((await run(project, "up --detach", 0, without)).stderr).toContain("the proxy is down");
  expect(await keysAtModel()).toEqual([]);
});

test("tomorrow's agent and backlog take neither the model nor GitHub from the run, and new rules apply", async () => {
  project.configure({ template: "node-24", agent: { kind: "codex" }, network: { allow: ["new.test"] } });
  const { stderr } = await run(project, "up --tasks TODO.md --trust --detach");
  expect(stderr).toContain("this run keeps the image, flags and limits");
  expect(await keysAtModel()).toEqual([KEY]);
  expect(await inside(project, "curl -s https://new.test/")).toBe("hello from the origin");

  await inside(project, "touch ~/go");
  await run(project, "logs -f");
  expect((await project.status()).run.stopReason).toBe("done");
  expect(await github.issues()).toMatchObject([{ state: "closed" }]);
});
