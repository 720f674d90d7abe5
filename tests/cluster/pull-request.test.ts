import { expect, onTestFinished, test } from "vitest";
import { inside, run } from "../e2e/cli/project.js";
import { startHost } from "../support/cluster/internet.js";
import { labelsOf, namespace, untilWorkersAreFreed } from "../support/cluster/sandboxes.js";
import { GITHUB_HOSTS } from "../support/github/server.js";
import { REPOSITORY } from "../support/github/state.js";
import { prd, scriptedAgent } from "../support/loop.js";
import { Project } from "../support/project.js";
import { madeUpSecret } from "../support/walls/origin.js";

const URL = `https://github.com/${REPOSITORY}.git`;
const AGENT = scriptedAgent({
  A: `echo >a.txt; save "Add a"; finish`,
  B: `if [[ $n == 1 ]]; then echo waiting; sleep 600; fi; git push ${URL} HEAD:refs/heads/own 2>~/attempt; echo >b.txt; save "Add b"; finish`,
});

test("up --pr keeps one pull request current across new pods, with no controller there", async () => {
  const token = madeUpSecret();
  const github = await startHost("tests/support/cluster/github.ts", GITHUB_HOSTS, { token });
  onTestFinished(() => github.remove());
  const project = await Project.create({
    uplink: github,
    files: { "agent.sh": AGENT, "prd.json": prd(["A", "B"], { B: { dependsOn: ["A"] } }) },
    env: { GH_TOKEN: token },
    config: { template: "node-24", agent: { command: "./agent.sh" } },
  });
  onTestFinished(() => project.remove());
  const origin = `${github.folder}/git/${REPOSITORY}.git`;
  await project.git("push", "--quiet", "--force", origin, "main");
  await project.git("remote", "add", "origin", URL);
  await project.git("update-ref", "refs/remotes/origin/main", "main");

  const up = project.start(["up", "--trust", "--pr"]);
  await up.waitFor("│ waiting", 240_000);
  up.kill("SIGKILL");
  await Promise.all(["agent", "proxy"].map((part) => namespace.deleteLabelled(labelsOf(project, part), ["pods"])));
  await untilWorkersAreFreed(project);

  const { output } = await run(project, "logs");
  expect(await project.git("-C", origin, "log", "--format=%s", "sandbox/main"), output).toMatch(/Add b.*Add a/s);
  expect(JSON.parse(github.read("issues.json"))).toMatchObject([{ pull: { head: "sandbox/main", base: "main" } }]);
  expect(await project.git("-C", origin, "branch", "--format=%(refname:short)")).toBe("main\nsandbox/main");
  expect(await inside(project, "cat ~/attempt")).toContain("fatal");
});
