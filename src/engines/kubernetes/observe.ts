import * as z from "zod";
import { parseJson } from "../../base/json.js";
import { type Member, memberSchema } from "../../wire/members.js";
import { membersAmong } from "../containers.js";
import type { Observed } from "../engine.js";
import type { Identity } from "../spec.js";
import type { Client } from "./client/connection.js";
import { type Found, listObjects, type Pod } from "./client/objects.js";
import { ANNOTATION, FORMAT, LABEL, MAIN, sandboxLabels } from "./names.js";

const strings = z.record(z.string(), z.string());

const recordSchema = z.object({
  v: z.literal(1),
  image: z.string(),
  repository: z.string().optional(),
  runtime: z.string().optional(),
  /** The bytes that all members are meant to take together. */
  memory: z.number().optional(),
  /** The limits of its own pod. */
  limits: z.object({ memory: z.number(), cpus: z.number().optional() }).optional(),
  /** The members that were started with it. */
  members: z.array(memberSchema).optional(),
  workload: z.looseObject({
    apiVersion: z.string(),
    kind: z.enum(["StatefulSet", "Job"]),
    metadata: z.object({ name: z.string(), labels: strings, annotations: strings }),
  }),
});

/** What last ran on a claim. It outlasts the pod and the workload. A claim without one holds no work. */
export type ClaimRecord = z.infer<typeof recordSchema>;

export function recordOf(claim: Found<"PersistentVolumeClaim"> | undefined): ClaimRecord | undefined {
  const text = claim?.metadata.annotations[ANNOTATION.record];
  return text === undefined ? undefined : recordSchema.parse(parseJson(text));
}

export async function findRecord(client: Client, id: Identity, part: string): Promise<ClaimRecord | undefined> {
  return recordOf((await listObjects(client, "PersistentVolumeClaim", sandboxLabels(id, part)))[0]);
}

export function partOf({ metadata }: { metadata: { labels: Record<string, string> } }): string {
  return metadata.labels[LABEL.part] ?? "";
}

export function containerStatus({ status }: Pod, name: string) {
  return [...status.initContainerStatuses, ...status.containerStatuses].find((container) => container.name === name);
}

/** Neither being deleted nor over. */
export function isAlive({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && (status.phase === "Pending" || status.phase === "Running");
}

/** A member's main container starts only once its gate has passed. */
export function isRunning(pod: Pod): boolean {
  return isAlive(pod) && containerStatus(pod, MAIN)?.state.running !== undefined;
}

export async function runningPod(client: Client, id: Identity, part: string): Promise<Pod | undefined> {
  return (await listObjects(client, "Pod", sandboxLabels(id, part))).find(isRunning);
}

/** A member's claim outlasts its pod, so the claims say which members there are. One that never started is none. */
export async function listMembers(client: Client, id: Identity): Promise<Member[]> {
  const claims = await listObjects(client, "PersistentVolumeClaim", sandboxLabels(id));
  return membersAmong(claims.filter((claim) => recordOf(claim)).map(partOf));
}

/** The members that the last `up` or job has started, whether or not they still run. */
export async function startedMembers(client: Client, id: Identity): Promise<Member[]> {
  return (await findRecord(client, id, "agent"))?.members ?? listMembers(client, id);
}

/** Worker 1's claim is made first, and says that a sandbox exists. */
export async function observeSandboxes(client: Client, repository: string | undefined): Promise<Observed[]> {
  const scope = (part: string) => ({ [LABEL.repository]: repository, [LABEL.part]: part });
  const [claims, agents, proxies] = await Promise.all([
    listObjects(client, "PersistentVolumeClaim", scope("agent")),
    listObjects(client, "Pod", scope("agent")),
    listObjects(client, "Pod", scope("proxy")),
  ]);
  const byId = (pods: Pod[]) => new Map(pods.map((pod) => [pod.metadata.labels[LABEL.id], pod]));
  const [agentOf, proxyOf] = [byId(agents), byId(proxies.filter(isRunning))];
  const observed = claims.map((claim): Observed => {
    const { labels, annotations, creationTimestamp } = claim.metadata;
    const isForeign = labels[LABEL.format] !== FORMAT;
    const agent = agentOf.get(labels[LABEL.id]);
    const record = isForeign ? undefined : recordOf(claim);
    return {
      identity: { repository: labels[LABEL.repository] ?? "", name: annotations[ANNOTATION.name] ?? "" },
      isForeign,
      createdAt: new Date(creationTimestamp).toISOString(),
      projectPath: annotations[ANNOTATION.path],
      mountedTree: undefined,
      agent: agent && record && { isRunning: isRunning(agent), image: record.image },
      isProxyRunning: proxyOf.has(labels[LABEL.id]),
    };
  });
  return observed.sort((a, b) => (a.identity.name < b.identity.name ? -1 : 1));
}
