import { randomBytes } from "node:crypto";
import { UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { ENGINE_HOST } from "../../egress/host.js";
import { memberPart, proxyContainer } from "../containers.js";
import type { MemberAddress } from "../engine.js";
import type { Identity, ProxySpec, SandboxSpec } from "../spec.js";
import { awaitGone } from "./await-pods.js";
import { annotate, create, listObjects, put } from "./client/objects.js";
import { type Cluster, siteOf } from "./cluster.js";
import { claim, passSecret, scriptsMap, service } from "./manifests/objects.js";
import type { Site } from "./manifests/pods.js";
import { policies } from "./manifests/policies.js";
import { variablesSecret } from "./manifests/services.js";
import { memberWorkload, partsOf, proxyWorkload, type Workload } from "./manifests/workloads.js";
import { ANNOTATION, objectName, sandboxLabels } from "./names.js";
import { type ClaimRecord, partOf, recordOf, runningPod } from "./observe.js";
import { refuseWidenings } from "./other-policies.js";
import { standInAlias } from "./stand-in.js";
import { removePart, stopSandbox } from "./teardown.js";
import { runWorkloads, StartedElsewhere } from "./workloads.js";

export async function ensureSandbox(cluster: Cluster, spec: SandboxSpec, emit: Emit): Promise<MemberAddress[]> {
  const { identity, members } = spec;
  const parts = partsOf(spec);
  const uplink = await checkWaysOut(cluster, identity, spec.proxy);
  const [site] = await together(siteOf(cluster, spec.services), refuseWidenings(cluster, identity, parts));
  await ensureClaims(cluster, spec, parts);
  const addressOf = await ensureSurroundings(cluster, identity, parts, site);

  const workloads = [
    proxyWorkload(identity, spec.proxy, { ...site, uplink }),
    ...[1, ...members].map((member) => memberWorkload(spec, member, addressOf("proxy"), site)),
  ];
  const onReplace = (part: string) => {
    const text = "re-creating the pods, as their settings, their image or the release have changed; the work stays";
    if (part === "agent") emit({ type: "info", text });
  };
  try {
    await runAndRecord(cluster, spec, workloads, onReplace);
    // Only now are the labels known that the cluster adds to a pod. A runner starts nothing until it is asked to.
    await refuseWidenings(cluster, identity, parts);
  } catch (error) {
    // The cluster would go on trying, and hold the quota meanwhile.
    if (!(error instanceof StartedElsewhere)) await Promise.allSettled([stopSandbox(cluster, identity)]);
    throw error;
  }
  return members.map((member) => ({ member, address: addressOf(memberPart(member)) }));
}

/** It is for a run that is going on, so a proxy that works stays: its successor's image might be missing. */
export async function ensureProxy(cluster: Cluster, identity: Identity, proxy: ProxySpec): Promise<void> {
  const uplink = await checkWaysOut(cluster, identity, proxy);
  const site = await siteOf(cluster);
  await ensureSurroundings(cluster, identity, ["proxy"], site);
  if (await runningPod(cluster, identity, "proxy")) return;
  await runAndRecord(cluster, { identity, proxy }, [proxyWorkload(identity, proxy, { ...site, uplink })]);
}

/** Refuses the ways out that only Docker has. The demo's scripted model is the one uplink that a cluster can give. */
async function checkWaysOut(cluster: Cluster, identity: Identity, { uplink, reachesEngineHost }: ProxySpec) {
  const alias = uplink ? await standInAlias(cluster, identity) : undefined;
  if (uplink && !alias) {
    throw new UsageError("network.uplink names a Docker network, and Kubernetes has none", {
      remedy: "Leave the key out. The proxy goes out as any pod of the cluster does.",
    });
  }
  if (reachesEngineHost) {
    throw new UsageError(`a pod cannot reach your machine, which ${ENGINE_HOST} or localhost stands for`, {
      detail: "A rule, a model's address, a webhook, the npm registry or HTTPS_PROXY names it.",
      remedy: "Name an address that the cluster can reach.",
    });
  }
  return alias;
}

/** A claim that exists is never changed, so a new class or size applies only to new ones. */
async function ensureClaims(cluster: Cluster, { identity, projectPath }: SandboxSpec, parts: string[]): Promise<void> {
  const found = await listObjects(cluster, "PersistentVolumeClaim", sandboxLabels(identity));
  const ensure = async (part: string) => {
    const own = found.find((other) => partOf(other) === part);
    if (own && !own.metadata.deletionTimestamp) return;
    if (own) await awaitGone(cluster, "PersistentVolumeClaim", sandboxLabels(identity, part));
    await create(cluster, claim(identity, part, projectPath, cluster.settings));
  };
  // An earlier `up` may have asked for more workers than the cluster had room for.
  const unused = found.filter((other) => !parts.includes(partOf(other)) && !recordOf(other));
  await together(...unused.map((other) => removePart(cluster, identity, partOf(other))));
  await ensure("agent");
  await together(...parts.filter((part) => part !== "agent").map(ensure));
}

/** Makes all that has to be there before a pod is, the wall above all. Gives the address of each part's Service. */
async function ensureSurroundings(cluster: Cluster, identity: Identity, parts: string[], { scripts, services }: Site) {
  const ensureServices = async () => {
    const found = await listObjects(cluster, "Service", sandboxLabels(identity));
    const missing = parts.filter((part) => part !== "agent" && !found.some((other) => partOf(other) === part));
    const made = await together(...missing.map((part) => create(cluster, service(identity, part))));
    return [...found, ...made.flatMap((one) => one ?? [])];
  };
  const [found] = await together(
    ensureServices(),
    create(cluster, passSecret(identity, randomBytes(32).toString("hex"))),
    put(cluster, scriptsMap(identity, scripts)),
    ...(services.length > 0 ? [put(cluster, variablesSecret(identity, services))] : []),
    ...policies(identity).map((policy) => put(cluster, policy)),
  );
  return (part: string) => {
    const address = found.find((other) => partOf(other) === part)?.spec.clusterIP;
    if (!address) throw new StartedElsewhere(part);
    return address;
  };
}

async function runAndRecord(
  cluster: Cluster,
  { identity, agent, proxy, memory, members }: Pick<SandboxSpec, "identity" | "proxy"> & Partial<SandboxSpec>,
  workloads: Workload[],
  onReplace?: (part: string) => void,
): Promise<void> {
  const standing = await runWorkloads(cluster, identity, workloads, onReplace);
  const record = ({ workload, word }: (typeof standing)[number]) => {
    const member = workload.part === "proxy" ? undefined : agent;
    const { image, repository } = member ?? proxy;
    const limits = member?.limits ?? proxyContainer(proxy).limits;
    const runtime = member?.limits.runtime;
    const what = { v: 1, image, repository, runtime, memory, limits, members } satisfies Partial<ClaimRecord>;
    return annotate(cluster, "PersistentVolumeClaim", objectName(identity, workload.part), {
      [ANNOTATION.record]: JSON.stringify({ ...what, workload: workload.manifest(word) }),
    });
  };
  await together(...standing.map(record));
}
