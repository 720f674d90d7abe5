import { expect, test } from "vitest";
import { findObstacle, NO_EVENTS, recentKilling } from "../../../src/engines/kubernetes/pending-reasons.js";

const warning = (reason: string, message: string) => [{ type: "Warning", reason, message }];
const normal = (reason: string) => [{ type: "Normal", reason, message: reason }];
const pod = (status: object, spec: object = { nodeName: "node-1" }) => ({
  spec,
  status: { conditions: [], initContainerStatuses: [], containerStatuses: [], ...status },
});
const starting = (name: string, state: object, lastState = {}) =>
  pod({ initContainerStatuses: [{ name, state, lastState }] });
const waiting = (reason: string) => ({ waiting: { reason, message: reason } });
const ended = (exitCode: number) => ({ terminated: { exitCode, reason: "Error", message: "" } });
const unscheduled = pod({ conditions: [{ type: "PodScheduled", status: "False", message: "0/2 nodes" }] }, {});

test.each([
  ["quota has no room", undefined, { workload: warning("FailedCreate", "exceeded quota: small") }],
  ["refuses its pod", undefined, { workload: warning("FailedCreate", 'RuntimeClass "kata" not found') }],
  ["image is not on the node", starting("gate", waiting("ErrImageNeverPull")), {}],
  ["its image cannot be pulled", starting("gate", waiting("ImagePullBackOff")), {}],
  ["one of its services cannot be pulled", starting("service-1-db", waiting("ErrImagePull")), {}],
  ["being pulled", pod({}), { pod: normal("Pulling") }],
  ["no volume yet", unscheduled, { claim: warning("ProvisioningFailed", 'storageclass "fast" not found') }],
  ["no volume yet", unscheduled, { claim: normal("Provisioning") }],
  ["volume cannot be mounted", pod({}), { pod: warning("FailedAttachVolume", "Multi-Attach error") }],
  ["no node can take it", unscheduled, { claim: normal("WaitForFirstConsumer") }],
  ["a node is being added", unscheduled, { pod: normal("TriggeredScaleUp") }],
  ["does not enforce its NetworkPolicy", starting("gate", ended(2)), {}],
  ["does not enforce its NetworkPolicy", starting("gate", { running: {} }, ended(2)), {}],
  ["cannot reach the sandbox's proxy", starting("gate", ended(3)), {}],
])("a pending pod is explained with: %s", (cause, pending, events) => {
  expect(findObstacle(pending, { ...NO_EVENTS, ...events })?.cause).toContain(cause);
});

test("a pod that is only starting, or whose trouble is over, has no obstacle", () => {
  const events = { ...NO_EVENTS, pod: [...warning("FailedMount", "late"), ...normal("Started")] };
  expect(findObstacle(starting("gate", { running: {} }), events)).toBeUndefined();
  const workload = [...warning("FailedCreate", "exceeded quota"), ...normal("SuccessfulCreate")];
  expect(findObstacle(undefined, { ...NO_EVENTS, workload })).toBeUndefined();
});

test("a container that was killed is said to lack memory, also once it runs again, but not for ever", () => {
  const lastState = { terminated: { exitCode: 137, reason: "OOMKilled", finishedAt: new Date(0).toISOString() } };
  const restarted = pod({ containerStatuses: [{ name: "main", state: { running: {} }, lastState }] });
  expect(recentKilling(restarted, 5_000)).toBe("ran out of memory. Raise resources.memory.");
  expect(recentKilling(restarted, 3_600_000)).toBeUndefined();
});
