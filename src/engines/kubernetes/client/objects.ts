import * as z from "zod";
import type { Labels } from "../names.js";
import { type Client, ignoreStatus, request } from "./connection.js";

const strings = z.record(z.string(), z.string()).default({});

const metadata = z.object({
  name: z.string(),
  uid: z.string(),
  labels: strings,
  annotations: strings,
  creationTimestamp: z.string(),
  deletionTimestamp: z.string().optional(),
});

const reason = { reason: z.string().default(""), message: z.string().default("") };

const containerState = z.object({
  running: z.object({}).optional(),
  waiting: z.object(reason).optional(),
  terminated: z.object({ ...reason, exitCode: z.number(), finishedAt: z.string().nullish() }).optional(),
});

const containerStatuses = z
  .array(
    z.object({
      name: z.string(),
      restartCount: z.number(),
      state: containerState,
      lastState: containerState.default({}),
    }),
  )
  .default([]);

const containers = z.array(z.looseObject({ name: z.string() })).default([]);

const podSchema = z.object({
  metadata,
  /** The doctor searches all of it for credentials. */
  spec: z.looseObject({
    nodeName: z.string().optional(),
    initContainers: containers,
    containers,
  }),
  status: z.object({
    phase: z.string(),
    hostIP: z.string().optional(),
    podIP: z.string().optional(),
    conditions: z.array(z.object({ type: z.string(), status: z.string(), ...reason })).default([]),
    initContainerStatuses: containerStatuses,
    containerStatuses,
  }),
});

const selectorSchema = z.object({
  matchLabels: strings,
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).default([]) }))
    .default([]),
});

const policySchema = z.object({
  metadata,
  spec: z.object({
    podSelector: selectorSchema,
    policyTypes: z.array(z.string()),
    ingress: z.array(z.unknown()).default([]),
    egress: z.array(z.unknown()).default([]),
  }),
});

const plain = z.object({ metadata });

/** The kinds that we use: where each is in the API, and what we read of it. */
const definitions = {
  Pod: { apiVersion: "v1", plural: "pods", schema: podSchema },
  PersistentVolumeClaim: { apiVersion: "v1", plural: "persistentvolumeclaims", schema: plain },
  Service: {
    apiVersion: "v1",
    plural: "services",
    schema: plain.extend({ spec: z.object({ clusterIP: z.string() }) }),
  },
  ConfigMap: { apiVersion: "v1", plural: "configmaps", schema: plain },
  Secret: { apiVersion: "v1", plural: "secrets", schema: plain },
  Event: { apiVersion: "v1", plural: "events", schema: z.object({ type: z.string().default(""), ...reason }) },
  StatefulSet: {
    apiVersion: "apps/v1",
    plural: "statefulsets",
    schema: plain.extend({ spec: z.object({ replicas: z.number() }) }),
  },
  Job: { apiVersion: "batch/v1", plural: "jobs", schema: plain },
  NetworkPolicy: { apiVersion: "networking.k8s.io/v1", plural: "networkpolicies", schema: policySchema },
};

export type Kind = keyof typeof definitions;
export type Found<K extends Kind> = z.infer<(typeof definitions)[K]["schema"]>;
export type Pod = Found<"Pod">;

export const KINDS: { [K in Kind]: { apiVersion: string; plural: string; schema: z.ZodType<Found<K>> } } = definitions;

export type Manifest<K extends Kind = Kind> = {
  apiVersion: string;
  kind: K;
  metadata: { name: string; labels: Labels; annotations?: Labels };
  [field: string]: unknown;
};

export function collectionPath({ namespace }: Client, kind: Kind): string {
  const { apiVersion, plural } = KINDS[kind];
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${encodeURIComponent(namespace)}/${plural}`;
}

/** An undefined value matches any. */
function labelQuery(labels: Partial<Labels>): URLSearchParams {
  const terms = Object.entries(labels).map(([key, value]) => (value === undefined ? key : `${key}=${value}`));
  return new URLSearchParams({ labelSelector: terms.join(",") });
}

async function listBy<K extends Kind>(client: Client, kind: K, query: URLSearchParams): Promise<Found<K>[]> {
  const answer = await request(client, "GET", `${collectionPath(client, kind)}?${query}`);
  return z.object({ items: z.array(KINDS[kind].schema) }).parse(answer).items;
}

export function listObjects<K extends Kind>(client: Client, kind: K, labels: Partial<Labels>): Promise<Found<K>[]> {
  return listBy(client, kind, labelQuery(labels));
}

/** Oldest first. */
export function listEvents(client: Client, uid: string): Promise<Found<"Event">[]> {
  return listBy(client, "Event", new URLSearchParams({ fieldSelector: `involvedObject.uid=${uid}` }));
}

/** Undefined where one of that name exists. */
export async function create<K extends Kind>(client: Client, manifest: Manifest<K>): Promise<Found<K> | undefined> {
  const made = await ignoreStatus([409], request(client, "POST", collectionPath(client, manifest.kind), manifest));
  return made === undefined ? undefined : KINDS[manifest.kind].schema.parse(made);
}

/** Replaces the whole object, so that nothing stays that someone else has added to it. */
export async function put(client: Client, manifest: Manifest): Promise<void> {
  const path = `${collectionPath(client, manifest.kind)}/${manifest.metadata.name}`;
  if (!(await ignoreStatus([404], request(client, "PUT", path, manifest)))) await create(client, manifest);
}

export async function annotate(client: Client, kind: Kind, name: string, annotations: Labels): Promise<void> {
  await request(client, "PATCH", `${collectionPath(client, kind)}/${name}`, { metadata: { annotations } });
}

/** It returns before they are gone. A workload's pods go with it. */
export async function deleteObjects(client: Client, kind: Kind, labels: Labels): Promise<void> {
  await request(client, "DELETE", `${collectionPath(client, kind)}?${labelQuery(labels)}&propagationPolicy=Background`);
}

export async function deletePod(client: Client, name: string): Promise<void> {
  await ignoreStatus([404], request(client, "DELETE", `${collectionPath(client, "Pod")}/${name}`));
}
