import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { run } from "../e2e/cli/project.js";
import { cluster, kubectl } from "../support/cluster/admin.js";
import { runningPods, signalPod } from "../support/cluster/pods.js";
import { configureCluster, labelsOf, namespace, untilWorkersAreFreed } from "../support/cluster/sandboxes.js";
import { probe } from "../support/engines/under-test.js";
import { lastRun, loopProject, prd } from "../support/loop.js";

const SEED = Number(process.env.FAULT_SEED ?? 1);
const PARTS = ["agent", "proxy", "checker", "worker-2", "worker-3", "worker-4"];
const TASKS = 20;

beforeAll(() => cluster("up", "2"));

async function create(...args: Parameters<typeof loopProject>) {
  const project = await loopProject(...args);
  onTestFinished(() => project.remove());
  return project;
}

const nodesOf = async (selector: string) => (await runningPods(namespace, selector)).map(({ spec }) => spec.nodeName);

test("when its node is drained, the run goes on at another with no controller", async () => {
  const project = await create(
    { a: "echo $n >>a.txt; ((n > 1)) || { echo paused; sleep 1000; }; finish" },
    { config: { checks: ["test -e agent.sh"], limits: { attempts: 1 } } },
  );
  configureCluster(project, { storageClass: "movable" });
  const up = project.start(["up"]);
  await up.waitFor("paused");
  up.kill("SIGKILL");

  const [drained] = await nodesOf(labelsOf(project, "agent"));
  onTestFinished(() => kubectl(["uncordon", drained]));
  await kubectl(["drain", drained, "--delete-emptydir-data", "--pod-selector", labelsOf(project)]);
  await untilWorkersAreFreed(project);
  expect(await nodesOf(labelsOf(project))).toEqual(Array(2).fill(drained === "node-1" ? "node-2" : "node-1"));
  await run(project, "fetch");
  expect(await project.git("show", "sandbox/main:a.txt")).toBe("1\n2");
});

/** Each part once, in a random order. `ms` is the wait after the next task has landed, and some get no time to stop. */
function planDeletions() {
  const deletion = fc.record({ rank: fc.nat(), ms: fc.nat(3000), isSudden: fc.boolean() });
  return fc
    .sample(fc.noBias(deletion), { seed: SEED, numRuns: PARTS.length })
    .map((drawn, index) => ({ part: PARTS[index], ...drawn }))
    .sort((a, b) => a.rank - b.rank);
}

test("four workers on two nodes land every task once, whichever pod is deleted", { timeout: 900_000 }, async () => {
  const ids = Array.from({ length: TASKS }, (_, index) => `t${index + 1}`);
  // Each task needs the one four places before it, and fails if its clone lacks that work.
  const needs = Object.fromEntries(ids.slice(4).map((id, index) => [id, { dependsOn: [ids[index]] }]));
  const work = (id: string) => `
    ${needs[id] ? `test -e ${needs[id].dependsOn[0]}.txt || exit 1` : ""}
    sleep 3; echo done >${id}.txt; git add -A; git diff --cached --quiet || save "Do ${id}"; finish`;
  const project = await create(Object.fromEntries(ids.map((id) => [id, work(id)])), {
    files: { "prd.json": prd(ids, needs) },
    config: { checks: ["sleep 1"], limits: { attempts: 1, iterations: 100 }, resources: { memory: "4g" } },
  });
  await run(project, "up --parallel 4 --detach");
  expect(new Set(await nodesOf(`${labelsOf(project)},sandbox.role=member`)).size).toBe(2);

  const journal = ["cat", "/var/lib/sandbox/runs/1/journal.jsonl"];
  const landing = /"iteration\.finished".*"result":"done"/g;
  const landed = async () =>
    (await probe.run(probe.partsOf(project).agent, journal)).stdout.match(landing)?.length ?? 0;
  for (const [index, { part, ms, isSudden }] of planDeletions().entries()) {
    await vi.waitUntil(async () => (await landed()) > index, { timeout: 240_000, interval: 500 });
    await sleep(ms);
    expect(await landed(), "the run has ended before its faults").toBeLessThan(TASKS);
    const [pod] = await runningPods(namespace, labelsOf(project, part));
    console.log(`FAULT_SEED=${SEED}: deleting ${part} on ${pod.spec.nodeName}${isSudden ? ", suddenly" : ""}`);
    if (isSudden) await signalPod(pod, "SIGKILL");
    await namespace.delete("pods", pod.metadata.name);
  }

  await untilWorkersAreFreed(project, 600_000);
  await run(project, "fetch");
  const night = await lastRun(project);
  expect([night.number, night.stopReason], night.why).toEqual([1, "done"]);
  const finished = night.of("iteration.finished").filter(({ result }) => result === "done");
  expect(finished.map(({ task }) => task).sort()).toEqual(ids.toSorted());
  expect(new Set(finished.map(({ worker }) => worker)).size).toBe(4);
  const subjects = await project.git("log", "--format=%s", "main..sandbox/main");
  expect(subjects.match(/(?<=^Do )t\d+$/gm).sort()).toEqual(ids.toSorted());
  expect(await project.git("rev-list", "--merges", "main..sandbox/main")).toBe("");

  await run(project, "rm");
  expect(await probe.resources(project)).toEqual([]);
});
