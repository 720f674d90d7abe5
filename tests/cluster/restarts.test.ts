import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { run } from "../e2e/cli/project.js";
import { runningPod, runningPods, signalPod } from "../support/cluster/pods.js";
import { labelsOf, namespace, partsWithPods, untilWorkersAreFreed } from "../support/cluster/sandboxes.js";
import { lastRun, loopProject } from "../support/loop.js";

// Kubernetes starts the containers of one sandbox again and again. The tests run in order.

let project;
let up;

beforeAll(async () => {
  project = await loopProject(
    { a: "echo $n >>a.txt; ((n > 3)) || { echo paused-$n; sleep 1000; }; finish", b: "echo 1 >b.txt; finish" },
    { config: { checks: ["test -e agent.sh"], limits: { attempts: 1 } } },
  );
  up = project.start(["up"]);
  await up.waitFor("paused-1");
});
afterAll(() => project?.remove());

const coordinator = () => labelsOf(project, "agent");

test("up follows the run through a killed container and a deleted pod, and logs -f joins it meanwhile", async () => {
  await signalPod(await runningPod(namespace, coordinator()), "SIGKILL");
  await up.waitFor("paused-2");
  await namespace.deleteLabelled(coordinator(), ["pods"]);
  const logs = project.start(["logs", "--follow"]);
  await Promise.all([up, logs].map(({ waitFor }) => waitFor("paused-3")));
  logs.kill("SIGKILL");
  expect(up.output().match(/paused-1/g)).toHaveLength(1);
  up.kill("SIGKILL");
});

test("a new pod proves the wall by itself, and the run stays stopped for as long as it cannot", async () => {
  await namespace.enforcePolicies(false);
  await namespace.deleteLabelled(coordinator(), ["pods"]);
  const refusal = async () => {
    const [gate] = (await namespace.list("pods", coordinator()))[0]?.status.initContainerStatuses ?? [];
    const ended = gate?.state.terminated ?? gate?.lastState.terminated;
    return ended?.exitCode > 0 && ended.message;
  };
  expect(await vi.waitUntil(refusal, { timeout: 120_000, interval: 500 })).toContain("NetworkPolicy");
  expect(await runningPods(namespace, coordinator())).toEqual([]);

  await namespace.enforcePolicies(true);
  await untilWorkersAreFreed(project);
  await run(project, "fetch");
  expect(await lastRun(project)).toMatchObject({ number: 1, stopReason: "done" });
  expect(await project.git("show", "sandbox/main:a.txt")).toBe("1\n2\n3\n4");
});

test("a pod that comes back after the run has ended starts nothing", async () => {
  const { metadata } = await runningPod(namespace, coordinator());
  await namespace.delete("pods", metadata.name);
  await runningPod(namespace, coordinator());
  expect(await project.status()).toMatchObject({ run: { number: 1, stopReason: "done" } });
  expect(await partsWithPods(project)).toEqual(["agent", "proxy"]);
});

test("sync and reject bring back the checker that the run has freed", async () => {
  project.write({ "mine.txt": "mine\n" });
  await project.commit("Mine");
  await run(project, "sync");
  await untilWorkersAreFreed(project);
  await run(project, ["reject", "b", "--why", "It is not wanted"]);
  const files = await project.git("ls-tree", "--name-only", "sandbox/main");
  expect([files.includes("mine.txt"), files.includes("b.txt")]).toEqual([true, false]);
});

test("an up that comes just as the freed checker ends still gets one", async () => {
  // The checker ends ten seconds after the last job.
  await sleep(8_000);
  await run(project, "up --no-loop");
  await run(project, "exec --checker -- true");
});

test("a terminal's size and keys reach a shell", async () => {
  const shell = project.terminal(["shell"]);
  await shell.waitFor("$ ");
  shell.type("stty size; exit 5\r");
  await shell.waitFor("40 120");
  expect((await shell.exited).code).toBe(5);
});
