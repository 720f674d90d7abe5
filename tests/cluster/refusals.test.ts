import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { LABEL } from "../../src/engines/kubernetes/names.js";
import { inside, run } from "../e2e/cli/project.js";
import { doctor, namespace } from "../support/cluster/sandboxes.js";
import { loopProject } from "../support/loop.js";

// One sandbox meets a cluster whose wall does not hold, in each of the ways in which that can be. The tests run in order.

const WIDE = { podSelector: {}, policyTypes: ["Egress"], egress: [{}] };
/** The proof at a pod's start cannot see this one, as it opens only one port. */
const NARROW = {
  podSelector: { matchExpressions: [{ key: LABEL.part, operator: "Exists" }] },
  policyTypes: ["Egress"],
  egress: [{ ports: [{ protocol: "UDP", port: 53 }] }],
};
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

test("up refuses where nothing enforces NetworkPolicies, and leaves no pod", async () => {
  await stopEnforcing();
  const { stderr } = await run(project, "up", 1);
  expect(stderr).toMatch(/^error: .*NetworkPolic/m);
  expect(await namespace.list("pods")).toEqual([]);
});

test("the same sandbox starts once they are enforced, beside policies that open nothing for it", async () => {
  for (const [name, spec] of Object.entries(HARMLESS)) await addPolicy(name, spec);
  await run(project, "up --no-loop");
  // The refused start has run no setup step on this volume.
  expect(await inside(project, "cat ~/setups")).toBe("ran");
});

test("the doctor fails when a widening policy is added later", async () => {
  await addPolicy("allow-dns", NARROW);
  const { code, output } = await doctor(project);
  expect([code, output]).toEqual([1, expect.stringContaining("allow-dns")]);
});

test("the doctor reaches the API server, the node and a neighbour once enforcement has ended", async () => {
  await stopEnforcing();
  const { code, failed, output } = await doctor(project);
  expect(code, output).toBe(1);
  for (const target of ["API server", "node", "neighbour"]) expect(failed.join(), output).toContain(target);
});
