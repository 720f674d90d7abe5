import { afterAll, beforeAll, expect, test } from "vitest";
import { inside, run } from "../e2e/cli/project.js";
import { labelsOf, namespace, partsWithPods, setQuota, untilWorkersAreFreed } from "../support/cluster/sandboxes.js";
import { lastRun, loopProject, prd } from "../support/loop.js";

// A sandbox that has had three workers lives on in a namespace with little room. The tests run in order.

const SCRIPTS = {
  first: "echo waiting; until test -e ~/go; do sleep 0.2; done; echo >first; finish",
  // Each worker counts for itself, so a task that has moved to another would pause for good.
  "*": "echo $n >>$SANDBOX_TASK_ID; ((n > 1)) || { echo paused-$SANDBOX_TASK_ID; sleep 1000; }; finish",
};
const tasks = ["first"];

let project;
beforeAll(async () => {
  project = await loopProject(SCRIPTS, {
    files: { "prd.json": prd(tasks) },
    config: { checks: ["test -e agent.sh"], resources: { memory: "3g" } },
  });
  const up = project.start(["up", "--parallel", "3"]);
  await up.waitFor("waiting", 240_000);
  up.kill("SIGKILL");
  for (const worker of ["2", "3"]) await run(project, ["exec", "--worker", worker, "--", "touch", `mine-${worker}`]);
});
afterAll(() => project?.remove());

const deletePod = (part: string) => namespace.deleteLabelled(labelsOf(project, part), ["pods"]);

test("the quota that keeps a pod from coming back is named, and a worker that misses the run's end is still freed", async () => {
  const lift = await setQuota("full", { pods: "1" });
  await deletePod("worker-3");
  const joined = async () => (await run(project, "up --detach")).stderr;
  await expect.poll(joined, { timeout: 60_000, interval: 2_000 }).toMatch(/worker 3 is pending because .*quota: full/);

  await inside(project, "touch ~/go");
  await expect.poll(async () => (await project.status()).run.stopReason, { timeout: 120_000 }).toBe("done");
  await deletePod("agent");
  const fetching = project.start(["fetch"]);
  await fetching.waitFor(/restarting worker 1, but .*quota: full/, 30_000);
  fetching.kill("SIGKILL");
  await lift();
  await untilWorkersAreFreed(project, 120_000);
});

test("with room for one more pod of a member's size, every freed worker is fetched, and sync works", async () => {
  await setQuota("tight", { pods: "3", "limits.memory": `${1024 + 2 * 768}Mi` });
  await run(project, "fetch");
  for (const worker of [2, 3])
    await project.git("show", `refs/sandbox/main/rescue/worker-${worker}-wip:mine-${worker}`);

  project.write({ "mine.txt": "mine\n" });
  await project.commit("Mine");
  await run(project, "sync");
  expect(await project.git("show", "sandbox/main:mine.txt")).toBe("mine");
});

test.each([
  ["interrupted", () => namespace.deleteLabelled(labelsOf(project), ["statefulsets", "jobs", "pods"])],
  ["stopped", () => run(project, "stop --now")],
])("after a run that was %s, a lower --parallel starts only the workers with its work", async (how, end) => {
  // Two workers, the checker and the proxy fill it, so worker 3 can only be fetched once the run has freed them.
  await setQuota(how, { pods: "4", "limits.memory": "4Gi" });
  const added = [`${how}-1`, `${how}-2`];
  tasks.push(...added);
  project.write({ "prd.json": prd(tasks) });
  const up = project.start(["up", "--parallel", "2"]);
  for (const task of added) await up.waitFor(`paused-${task}`, 120_000);
  up.kill("SIGKILL");
  await end();

  expect((await run(project, "up --parallel 1")).output).toContain("also starting worker 2,");
  expect((await lastRun(project)).stopReason).toBe("done");
  for (const task of added) expect(await project.git("show", `sandbox/main:${task}`)).toBe("1\n2");
});

test("once they have none, they are stopped at once, and keep their volumes", async () => {
  await run(project, "up --no-loop --parallel 2");
  await run(project, "up --no-loop --parallel 1");
  expect(await partsWithPods(project)).toEqual(["agent", "checker", "proxy"]);
  expect(await namespace.list("persistentvolumeclaims", labelsOf(project))).toHaveLength(5);
});

test("rm fetches them although the running members fill the quota", async () => {
  await setQuota("last", { pods: "3" });
  await run(project, "rm main");
  expect(await namespace.list("persistentvolumeclaims", labelsOf(project))).toEqual([]);
});
