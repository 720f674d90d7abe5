import { UsageError } from "../../base/errors.js";
import type { Identity } from "../spec.js";
import type { Client } from "./client/connection.js";
import { type Found, listObjects } from "./client/objects.js";
import { policies } from "./manifests/policies.js";
import { podLabels } from "./manifests/workloads.js";
import { LABEL, type Labels, sandboxLabels } from "./names.js";
import { isAlive, partOf } from "./observe.js";

type Policy = Found<"NetworkPolicy">;

/** The controllers add these to a pod, with values that cannot be known before. */
const ADDED_LABEL = /^(job-name|controller-(uid|revision-hash)|(batch|statefulset|apps|topology)\.kubernetes\.io\/.*)$/;

function maySelect({ matchLabels, matchExpressions }: Policy["spec"]["podSelector"], labels: Labels): boolean {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...exact, ...matchExpressions].every(({ key, operator, values }) => {
    const value = labels[key];
    if (ADDED_LABEL.test(key)) {
      // Those that hold a name hold one of ours.
      return operator !== "In" || !key.endsWith("name") || values.some((name) => name.startsWith("sb-"));
    }
    const isPresent = value !== undefined && (operator.endsWith("In") ? values.includes(value) : true);
    return isPresent === (operator === "In" || operator === "Exists");
  });
}

/**
 * What other policies would add to the wall of pods with these labels, a line for each. Policies only add, and the
 * gate tries a single port, so it would miss one that opens another way.
 */
export function widenings(all: Policy[], identity: Identity, pods: Labels[]): string[] {
  const own = policies(identity).map(({ metadata }) => metadata.name);
  return all.flatMap(({ metadata: { name }, spec: { podSelector, policyTypes, ingress, egress } }) => {
    const selected = own.includes(name) ? [] : pods.filter((labels) => maySelect(podSelector, labels));
    const hasMember = selected.some((labels) => labels[LABEL.part] !== "proxy");
    const ways = [
      // The proxy may go anywhere as it is.
      policyTypes.includes("Egress") && egress.length > 0 && hasMember && "out of",
      policyTypes.includes("Ingress") && ingress.length > 0 && selected.length > 0 && "into",
    ].filter(Boolean);
    return ways.length > 0 ? `NetworkPolicy ${name} allows traffic ${ways.join(" and ")} the sandbox's pods` : [];
  });
}

export const NARROW_IT =
  "Use a namespace without it, or add this to its podSelector: matchExpressions: [{ key: sandbox.id, operator: DoesNotExist }]";

/** It judges these parts by the labels that we give them, and their pods by those that they have, such as a webhook's. */
export async function findWidenings(client: Client, identity: Identity, parts: string[]): Promise<string[]> {
  const [all, pods] = await Promise.all([
    listObjects(client, "NetworkPolicy", {}),
    listObjects(client, "Pod", sandboxLabels(identity)),
  ]);
  const real = pods.filter((pod) => isAlive(pod) && parts.includes(partOf(pod))).map(({ metadata }) => metadata.labels);
  return widenings(all, identity, [...parts.map((part) => podLabels(identity, part)), ...real]);
}

export async function refuseWidenings(client: Client, identity: Identity, parts: string[]): Promise<void> {
  const found = await findWidenings(client, identity, parts);
  if (found.length === 0) return;
  throw new UsageError(`another NetworkPolicy in the namespace ${client.namespace} would widen the sandbox's wall`, {
    detail: found.join("\n"),
    remedy: NARROW_IT,
  });
}
