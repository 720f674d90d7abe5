import { expect, onTestFinished, test } from "vitest";
import { inside, run } from "../e2e/cli/project.js";
import { call } from "../support/cluster/admin.js";
import { runningPod } from "../support/cluster/pods.js";
import { configureCluster, labelsOf, namespace, setQuota } from "../support/cluster/sandboxes.js";
import { probe } from "../support/engines/under-test.js";
import { loopProject } from "../support/loop.js";

async function create(kubernetes = {}, config = {}) {
  const project = await loopProject({ a: "finish" }, { config });
  onTestFinished(() => project.remove());
  configureCluster(project, kubernetes);
  return project;
}

/** Whether `up` gives up or goes on waiting, it says why, and `rm` then leaves nothing. */
async function expectCause(project, cause: RegExp) {
  const up = project.start(["up", "--trust", "--no-loop"]);
  await up.waitFor(cause, 60_000);
  up.kill("SIGINT");
  await up.exited;
  await run(project, "rm");
  expect(await probe.resources(project)).toEqual([]);
}

test.each([
  ["pods", { pods: "0" }],
  // The first claim fits, so there is half a sandbox to remove.
  ["storage", { "requests.storage": "20Gi" }],
])("a quota on %s is named", async (_, hard) => {
  await setQuota("tight", hard);
  await expectCause(await create(), /quota.*tight/s);
});

test("under a quota with no room for four workers, one worker then starts, and the others' claims go", async () => {
  await setQuota("cores", { "limits.cpu": "4" });
  const project = await create({}, { resources: { cpus: 5 } });
  expect((await run(project, "up --trust --no-loop --parallel 4", 1)).stderr).toContain("quota");

  project.configure({ template: "node-24", agent: { command: "./agent.sh" }, resources: { cpus: 1 } });
  await run(project, "up --trust --no-loop --parallel 1");
  expect(await namespace.list("persistentvolumeclaims", labelsOf(project))).toHaveLength(3);
});

test("a pod that is to read a stopped sandbox, and is removed before it runs, is not waited for", async () => {
  const project = await create();
  await run(project, "up --trust --no-loop");
  await run(project, "down");
  configureCluster(project, { nodeSelector: { pool: "none" } });
  const fetching = project.start(["fetch"]);
  await expect.poll(() => namespace.list("pods", labelsOf(project)), { timeout: 30_000 }).toHaveLength(1);
  await namespace.deleteLabelled(labelsOf(project), ["pods"]);
  const { code, stderr } = await fetching.exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("before it ran")]);
  configureCluster(project, {});
});

test("an image that is not on the node is named", async () => {
  await expectCause(await create({}, { packages: ["sl"] }), /sandbox-[\w-]+:[0-9a-f]{16}.*image\.repository/s);
});

test("an image that cannot be pulled is named", async () => {
  const project = await create({}, { image: { repository: "registry.test/acme/sandbox" } });
  await expectCause(project, /pull.*registry\.test\/acme\/sandbox/s);
});

test("a volume that cannot be made is named", async () => {
  await expectCause(await create({ storageClass: "no-such-class" }), /no-such-class/);
});

test("a selector that fits no node is named", async () => {
  await expectCause(await create({ nodeSelector: { pool: "none" } }), /node.*selector/s);
});

test("a RuntimeClass that does not exist is named", async () => {
  await expectCause(await create({}, { runtime: "gvisor" }), /RuntimeClass.*gvisor/s);
});

test("the settings reach the pods and their claims", async () => {
  const node = (change: object) => call("PATCH", "api/v1/nodes/node-1", change);
  const runtimes = "apis/node.k8s.io/v1/runtimeclasses";
  // This class names the usual runtime, as the cluster has neither gVisor nor Kata.
  await call("POST", runtimes, { metadata: { name: namespace.name }, handler: "runc" });
  await node({ metadata: { labels: { pool: "agents" } }, spec: { taints: [{ key: "agents", effect: "NoSchedule" }] } });
  onTestFinished(async () => {
    await node({ metadata: { labels: { pool: null } }, spec: { taints: null } });
    await call("DELETE", `${runtimes}/${namespace.name}`);
  });
  const project = await create(
    {
      ...{ storageClass: "movable", storageSize: "3g", imagePullSecrets: ["login"] },
      ...{ nodeSelector: { pool: "agents" }, tolerations: [{ key: "agents", operator: "Exists" }] },
    },
    { runtime: namespace.name },
  );
  await run(project, "up --trust --no-loop");
  expect(await inside(project, "git log --format=%s")).toBe("Start");
  expect((await runningPod(namespace, labelsOf(project, "agent"))).spec).toMatchObject({
    runtimeClassName: namespace.name,
    nodeSelector: { pool: "agents" },
    imagePullSecrets: [{ name: "login" }],
  });
  expect(await namespace.list("persistentvolumeclaims", labelsOf(project, "agent"))).toMatchObject([
    {
      spec: {
        storageClassName: "movable",
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "3Gi" } },
      },
    },
  ]);
  // A stopped sandbox is read through a pod of its own, which needs the toleration too.
  await run(project, "down");
  await run(project, "fetch");
});
