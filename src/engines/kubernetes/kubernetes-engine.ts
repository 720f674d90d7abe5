import { stringify } from "yaml";
import { SandboxError, UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { POD_SCRIPTS } from "../../wire/cluster.js";
import type { Engine, EngineFacts, ImageStore, ProxyControl } from "../engine.js";
import { isAtLeast } from "../finding.js";
import { controlProxy } from "../proxy-control.js";
import type { Identity } from "../spec.js";
import { describeCluster, openClient } from "./client/connection.js";
import { runExec } from "./client/exec.js";
import { put } from "./client/objects.js";
import { type Cluster, siteOf } from "./cluster.js";
import { examineCluster } from "./doctor/cluster.js";
import { examineWalls } from "./doctor/walls.js";
import { ensureProxy, ensureSandbox } from "./ensure.js";
import { credentialsSecret } from "./manifests/objects.js";
import { allManifests } from "./manifests/workloads.js";
import { execInMember, memoryOfMembers, runnerState } from "./members.js";
import { MAIN, sandboxLabels } from "./names.js";
import { listMembers, observeSandboxes, runningPod } from "./observe.js";
import { readProxyLog, readStatusFile } from "./reader.js";
import { awaitRestart, connectReader, connectRunner } from "./runner-connection.js";
import type { ClusterSettings } from "./settings.js";
import { removeStandIn, startStandIn } from "./stand-in.js";
import { startMembers } from "./start-members.js";
import { destroySandbox, findLeftovers, freeMembers, stopSandbox } from "./teardown.js";

/** Connects to the namespace that `kubectl` would use. */
export async function connectKubernetes(
  env: NodeJS.ProcessEnv,
  settings: ClusterSettings,
  emit: Emit,
): Promise<Engine> {
  const client = await openClient(env, settings, emit);
  const cluster = { ...client, ...(await describeCluster(client)) };
  if (!isAtLeast(cluster.version, 1, 30)) {
    throw new SandboxError(`the cluster runs Kubernetes ${cluster.version}, and sandbox needs 1.30 or later`);
  }
  return {
    name: "Kubernetes",
    address: `${cluster.server} (namespace ${cluster.namespace})`,
    isLocal: false,
    sharesNoVolume: true,
    buildsNoImage: true,
    images: IMAGES,
    facts: async () => factsOf(cluster),
    manifests: async (spec) =>
      allManifests(spec, await siteOf(cluster, spec.services))
        .map((manifest) => stringify(manifest, { aliasDuplicateObjects: false, version: "1.1", lineWidth: 0 }))
        .join("---\n"),

    list: (repository) => observeSandboxes(cluster, repository),
    ensure: (spec, emit) => ensureSandbox(cluster, spec, emit),
    ensureProxy: (id, spec) => ensureProxy(cluster, id, spec),
    startMembers: (id) => startMembers(cluster, id),
    freeMembers: (id, members) => freeMembers(cluster, id, members),
    publishCommits: refuse("mount a working tree"),
    stop: (id) => stopSandbox(cluster, id),
    destroy: (id) => destroySandbox(cluster, sandboxLabels(id)),

    members: (id) => listMembers(cluster, id),
    connect: (id, member) => connectRunner(cluster, id, member),
    connectReader: (id, member) => connectReader(cluster, id, member),
    runnerState: (id) => runnerState(cluster, id),
    awaitRestart: async (id, signal) => (await awaitRestart(cluster, id, { signal })) !== undefined,
    openProxy: (id) => openProxy(cluster, id),
    proxyLog: (id) => readProxyLog(cluster, id),
    readStatusFile: (id, path) => readStatusFile(cluster, id, path),
    memory: (id) => memoryOfMembers(cluster, id),
    exec: (id, member, argv, terminal) => execInMember(cluster, id, member, argv, terminal),

    examineEngine: () => examineCluster(cluster),
    examineWalls: (id, policy) => examineWalls(cluster, id, policy),
    diskUsage: async (ids) => ids.map(() => null),
    leftovers: (repository) => findLeftovers(cluster, repository),
    startStandIn: (standIn) => startStandIn(cluster, standIn),
    removeStandIn: (standIn) => removeStandIn(cluster, standIn),
  };
}

function refuse(what: string): () => Promise<never> {
  const remedy = "Run this command with --engine docker.";
  return () => Promise.reject(new UsageError(`Kubernetes cannot ${what}`, { remedy }));
}

/** The nodes get the images, and a pod says so where they cannot. */
const IMAGES: ImageStore = {
  isUpToDate: async () => false,
  ensure: async () => undefined,
  build: refuse("build images"),
  push: refuse("build or push images"),
  nameIn: refuse("name images"),
  list: refuse("list the images on its nodes"),
  unused: async () => [],
};

/** A cluster has no size that a user of one namespace could know. */
function factsOf({ version }: Cluster): EngineFacts {
  const canLimit = { memory: true, cpus: true, pids: false };
  return { version, memory: Infinity, cpus: Infinity, runtimes: [], canLimit, memberMemory: 4 * 2 ** 30 };
}

async function openProxy(cluster: Cluster, id: Identity): Promise<ProxyControl | undefined> {
  const pod = (await runningPod(cluster, id, "proxy"))?.metadata.name;
  if (pod === undefined) return undefined;
  return controlProxy({
    run: (argv, input) => runExec(cluster, { pod, container: MAIN, argv, input }),
    addresses: { memberHelper: `${POD_SCRIPTS}/is-member.pl` },
    logCommand: `kubectl -n ${cluster.namespace} logs ${pod}`,
    keep: (config) => put(cluster, credentialsSecret(id, config)),
  });
}
