import { expect, onTestFinished, test } from "vitest";
import { run } from "../e2e/cli/project.js";
import { startHost } from "../support/cluster/internet.js";
import { labelsOf, namespace } from "../support/cluster/sandboxes.js";
import { GITHUB_HOSTS } from "../support/github/server.js";
import { REPOSITORY } from "../support/github/state.js";
import { lastRun, loopProject, scriptedAgent } from "../support/loop.js";
import { Project } from "../support/project.js";
import { madeUpSecret } from "../support/walls/origin.js";

test("a check that fails while the proxy's pod is replaced runs again, and costs the task no attempt", async () => {
  // On the task's work, its first run waits for the proxy to go away. Every run fails without the proxy.
  const reach = "(exec 3<>/dev/tcp/proxy/3128)";
  const awaitLoss = `while timeout 1 bash -c '${reach}'; do sleep 0.2; done; exit 1`;
  const check = `if test -e a.txt && mkdir /data/waiting; then ${awaitLoss}; fi; ${reach}`;
  const project = await loopProject(
    { a: "echo a >a.txt; finish" },
    { config: { checks: [check], limits: { attempts: 1 } } },
  );
  onTestFinished(() => project.remove());
  const up = project.start(["up"]);
  await up.waitFor("Iteration 1");
  const isWaiting = async () => (await project.sandbox(["exec", "--checker", "--", "ls", "/data"])).stdout;
  await expect.poll(isWaiting, { timeout: 60_000 }).toContain("waiting");
  await namespace.deleteLabelled(labelsOf(project, "proxy"), ["pods"]);

  const { code, output } = await up.exited;
  expect([code, output]).toEqual([0, expect.stringContaining("failed while the proxy was away")]);
  expect((await lastRun(project)).results("a")).toEqual(["done"]);
});

test("a run that resumes while its tracker is down waits for it", async () => {
  const token = madeUpSecret();
  const issues = JSON.stringify([{ title: "Write a", labels: ["afk"] }]);
  const github = await startHost("tests/support/cluster/github.ts", GITHUB_HOSTS, { token, issues });
  onTestFinished(() => github.remove());
  const project = await Project.create({
    uplink: github,
    files: { "agent.sh": scriptedAgent({ "*": "((n > 1)) || { echo paused; sleep 600; }; echo a >a.txt; finish" }) },
    env: { GH_TOKEN: token },
    config: { template: "node-24", agent: { command: "./agent.sh" }, tasks: "github" },
  });
  onTestFinished(() => project.remove());
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  const up = project.start(["up", "--trust"]);
  await up.waitFor("│ paused");

  github.write("down", "yes");
  await namespace.deleteLabelled(labelsOf(project, "agent"), ["pods"]);
  await up.waitFor("the run waits for its backlog", 120_000);
  github.write("down", "");
  const { code, output } = await up.exited;
  expect(code, output).toBe(0);
  await run(project, "fetch");
  expect(await project.git("show", "sandbox/main:a.txt")).toBe("a");
});
