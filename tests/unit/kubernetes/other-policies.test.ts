import { expect, test } from "vitest";
import { KINDS } from "../../../src/engines/kubernetes/client/objects.js";
import { policies } from "../../../src/engines/kubernetes/manifests/policies.js";
import { podLabels } from "../../../src/engines/kubernetes/manifests/workloads.js";
import { widenings } from "../../../src/engines/kubernetes/other-policies.js";

const identity = { repository: "0123456789ab", name: "main" };
const OUT = { policyTypes: ["Egress"], egress: [{}] };
const IN = { policyTypes: ["Ingress"], ingress: [{}] };
const labelled = (matchLabels: object) => ({ podSelector: { matchLabels } });
const where = (key: string, operator: string, ...values: string[]) => ({
  podSelector: { matchExpressions: [{ key, operator, values }] },
});

function judge(...all: { metadata: object; spec: object }[]) {
  const stored = all.map(({ metadata, spec }) => ({ metadata: { uid: "", creationTimestamp: "", ...metadata }, spec }));
  return widenings(
    stored.map((policy) => KINDS.NetworkPolicy.schema.parse(policy)),
    identity,
    ["agent", "checker", "proxy"].map((part) => podLabels(identity, part)),
  );
}

test.each([
  ["selects every pod", { podSelector: {}, ...OUT }, "out of"],
  ["selects the checker alone", { ...labelled({ "sandbox.part": "checker" }), ...OUT }, "out of"],
  ["selects pods by a label that they lack", { ...where("app", "NotIn", "shop"), ...OUT }, "out of"],
  ["selects all Jobs' pods", { ...where("job-name", "Exists"), ...OUT }, "out of"],
  ["admits others to the proxy", { ...labelled({ "sandbox.role": "proxy" }), ...IN }, "into"],
])("a policy that %s widens the wall", (_, spec, way) => {
  expect(judge({ metadata: { name: "other" }, spec })).toEqual([
    `NetworkPolicy other allows traffic ${way} the sandbox's pods`,
  ]);
});

test.each([
  ["forbids everything", { podSelector: {}, policyTypes: ["Ingress", "Egress"] }],
  ["selects another app", { ...labelled({ app: "shop" }), ...OUT }],
  ["selects another Job", { ...labelled({ "job-name": "backup" }), ...OUT }],
  ["lets the proxy out", { ...labelled({ "sandbox.role": "proxy" }), ...OUT }],
  ["is narrowed as the error advises", { ...where("sandbox.id", "DoesNotExist"), ...OUT }],
])("a policy that %s does not", (_, spec) => {
  expect(judge({ metadata: { name: "other" }, spec })).toEqual([]);
});

test("neither do the sandbox's own policies, nor another sandbox's", () => {
  expect(judge(...policies(identity), ...policies({ ...identity, name: "other" }))).toEqual([]);
});
