import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { LABEL } from "../../src/engines/kubernetes/names.js";
import { inside, run } from "../e2e/cli/project.js";
import { call } from "../support/cluster/admin.js";
import { runningPod } from "../support/cluster/pods.js";
import { doctor, labelsOf, namespace } from "../support/cluster/sandboxes.js";
import { loopProject } from "../support/loop.js";

// One sandbox meets a cluster whose wall does not hold, in each of the ways in which that can be. The tests run in order.

const WIDE = { podSelector: {}, policyTypes: ["Egress"], egress: [{}] };
/** The proof at a pod's start cannot see this one, as it opens only one port. */
const NARROW = {
  podSelector: { matchExpressions: [{ key: LABEL.part, operator: "Exists" }] },
  policyTypes: ["Egress"],
  egress: [{ ports: [{ protocol: "UDP", port: 53 }] }],
};
const MESHED = { ...NARROW, podSelector: { matchLabels: { mesh: "on" } } };
const HARMLESS = {
  "deny-all": { podSelector: {}, policyTypes: ["Ingress", "Egress"] },
  "for-others": { ...WIDE, podSelector: { matchLabels: { app: "shop" } } },
};

let project;
beforeAll(async () => {
  project = await loopProject({ a: "echo 1 >a.txt; finish" }, { config: { setup: ["echo ran >>~/setups"] } });
});
afterAll(() => project?.remove());

async function addPolicy(name: string, spec: object) {
  await namespace.add("networkpolicies", { metadata: { name }, spec });
  onTestFinished(() => namespace.delete("networkpolicies", name));
}

function addLabel({ metadata }) {
  return namespace.patch("pods", metadata.name, { metadata: { labels: MESHED.podSelector.matchLabels } });
}

async function stopEnforcing() {
  await namespace.enforcePolicies(false);
  onTestFinished(() => namespace.enforcePolicies(true));
}

test.each([
  ["allow-all", WIDE],
  ["allow-dns", NARROW],
])("up refuses where the policy %s would widen the wall, and starts no pod", async (name, spec) => {
  await addPolicy(name, spec);
  expect((await run(project, "up", 2)).stderr).toContain(`NetworkPolicy ${name}`);
  expect(await namespace.list("pods")).toEqual([]);
});

test.each([
  ["network.uplink", { uplink: "office" }, "Kubernetes has none"],
  ["a rule for this machine", { allow: ["host.docker.internal:8080"] }, "a pod cannot reach your machine"],
])("up refuses %s, which only Docker has", async (_, network, refusal) => {
  const before = project.read("sandbox.yaml");
  onTestFinished(() => project.write({ "sandbox.yaml": before }));
  project.configure({ ...parse(before), network });
  expect((await run(project, "up --trust", 2)).stderr).toContain(refusal);
  expect(await namespace.list("persistentvolumeclaims")).toEqual([]);
});

test("up refuses where a policy selects a label that the cluster adds to a pod, and leaves no pod", async () => {
  await addPolicy("meshed", MESHED);
  const up = project.start(["up"]);
  // An admission webhook would add it a moment sooner.
  const pods = () => namespace.list("pods", labelsOf(project, "agent"));
  const pod = await vi.waitUntil(async () => (await pods())[0], { timeout: 60_000, interval: 20 });
  await addLabel(pod);
  const { code, stderr } = await up.exited;
  expect([code, stderr]).toEqual([2, expect.stringContaining("NetworkPolicy meshed")]);
  expect(await namespace.list("pods")).toEqual([]);
});

test("up refuses where nothing enforces NetworkPolicies, and leaves no pod", async () => {
  await stopEnforcing();
  const { stderr } = await run(project, "up", 1);
  expect(stderr).toMatch(/^error: .*NetworkPolic/m);
  expect(await namespace.list("pods")).toEqual([]);
});

test("the same sandbox starts once they are enforced, beside policies that open nothing for it", async () => {
  for (const [name, spec] of Object.entries(HARMLESS)) await addPolicy(name, spec);
  await run(project, "up --no-loop");
  // The refused starts have run no setup step on this volume.
  expect(await inside(project, "cat ~/setups")).toBe("ran");
});

test("the doctor names later policies and a missing right, and proves nothing where no pod reaches another", async () => {
  await addPolicy("allow-dns", { ...NARROW, podSelector: { matchLabels: { [LABEL.role]: "member" } } });
  await addPolicy("meshed", MESHED);
  await addLabel(await runningPod(namespace, labelsOf(project, "agent")));
  await addPolicy("deny-all", HARMLESS["deny-all"]);
  const role = `apis/rbac.authorization.k8s.io/v1/namespaces/${namespace.name}/roles/sandbox`;
  const { rules } = JSON.parse(await call("GET", role));
  await call("PATCH", role, { rules: rules.filter(({ resources }) => !resources.includes("configmaps")) });
  onTestFinished(async () => void (await call("PATCH", role, { rules })));

  const { code, output, failed, warned } = await doctor(project);
  expect([code, failed], output).toEqual([1, ["permissions", "other policies"]]);
  expect(output).toMatch(/may not create configmaps.*allow-dns.*meshed/s);
  expect(warned, output).toEqual(expect.arrayContaining(["a neighbour, TCP", "a neighbour, UDP"]));
});

test("the doctor reaches the API server, the node and a neighbour once enforcement has ended", async () => {
  await stopEnforcing();
  const { code, failed, output } = await doctor(project);
  expect(code, output).toBe(1);
  for (const target of ["API server", "node", "neighbour"]) expect(failed.join(), output).toContain(target);
});
