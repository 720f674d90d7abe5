import { readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { memberPart } from "../../../src/engines/containers.js";
import { LABEL } from "../../../src/engines/kubernetes/names.js";
import type { Member } from "../../../src/wire/members.js";
import { call, pathOf } from "../cluster/admin.js";
import { KINDS, Namespace } from "../cluster/namespace.js";
import { execIn, runningPod, runningPods, signalPod, withPod } from "../cluster/pods.js";
import type { Project } from "../project.js";
import type { Origin } from "../walls/origin.js";
import type { Parts } from "./docker-probe.js";

// A pod's name changes, so here a container goes by the selector of its labels.

const namespace = Namespace.current();
/** Pod Security allows the node's own network here. */
const unrestricted = new Namespace("default", "");

const CLUSTER_DNS = "10.96.0.10";
const AS_AGENT = ["setpriv", "--reuid=agent", "--regid=agent", "--init-groups", "env", "HOME=/home/agent"];
const PROBE = ["python3", "-I", "-c", readFileSync(assetPath("assets/doctor/probe.py"), "utf8")];

const podOf = (container: string) => runningPod(namespace, container);
const run = async (container: string, argv: string[]) => execIn(await podOf(container), argv);
const like = ({ spec }) => ({ image: spec.containers[0].image });

async function probeIn(pod, ...args: string[]) {
  const { code, stdout, stderr } = await execIn(pod, [...AS_AGENT, ...PROBE, ...args]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Starts a listener in a pod, which ends by itself after a minute. */
async function listenIn(pod) {
  const word = "heard";
  const firstLine = 'head -n 1 < <(setsid "$@" 2>&1 </dev/null)';
  const { stdout } = await execIn(pod, ["bash", "-c", firstLine, "-", ...AS_AGENT, ...PROBE, "listen", word]);
  return JSON.stringify({ ...JSON.parse(stdout), word });
}

async function protocols(from, ...listeners: string[]) {
  const ways = await Promise.all(listeners.map((listener) => probeIn(from, "try", listener)));
  return [...new Set(ways.flat().map(({ protocol }) => protocol))];
}

/** Keeps Kubernetes from starting the container again, as an administrator might. */
async function holdDown(container: string) {
  for (const { metadata } of await namespace.list("statefulsets", container)) {
    await namespace.patch("statefulsets", metadata.name, { spec: { replicas: 0 } });
  }
  await namespace.deleteLabelled(container, ["jobs"]);
}

const untilGone = (container: string) =>
  vi.waitUntil(async () => (await namespace.list("pods", container)).length === 0, { timeout: 120_000, interval: 200 });

/** The processes are frozen first, so that none of them hears that the pod is ending. */
async function kill(container: string) {
  const pod = await podOf(container);
  await signalPod(pod, "SIGSTOP");
  await holdDown(container);
  await signalPod(pod, "SIGKILL");
  await untilGone(container);
}

/** The functions of docker-probe.ts, for a sandbox on the test cluster. */
export const kubernetesProbe = {
  partsOf({ id: repository }: Project, name = "main", member: Member = 1): Parts {
    const part = (part: string) => `${LABEL.repository}=${repository},${LABEL.name}=${name},${LABEL.part}=${part}`;
    return { repository, agent: part(memberPart(member)), proxy: part("proxy"), network: name };
  },

  /** Each name ends in its sandbox and its part, as in Docker. NetworkPolicies are the part `network`. */
  async resources({ id }: Project) {
    const found = await Promise.all(
      KINDS.map(async (kind) =>
        (await namespace.list(kind)).flatMap(({ metadata: { name, labels = {} } }) => {
          if (labels[LABEL.repository] !== id) return name.includes(id) ? [name] : [];
          const part = kind === "networkpolicies" ? "network" : labels[LABEL.part];
          return [`${kind}/${name}_${labels[LABEL.name]}_${part}`];
        }),
      ),
    );
    return found.flat();
  },

  run,
  runAsAgent: ({ agent }: Parts, argv: string[]) => run(agent, [...AS_AGENT, "sandbox-enter", ...argv]),
  kill,
  stop: kill,
  untilStopped: (container: string) =>
    vi.waitUntil(async () => (await runningPods(namespace, container)).length === 0, { timeout: 120_000 }),
  async remove(container: string) {
    await namespace.deleteLabelled(container, ["statefulsets", "jobs"]);
    await untilGone(container);
  },

  async withStrangersVolume(project: Project, use: (name: string) => Promise<unknown>) {
    const name = `sb-main-${project.id}-backup`;
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await namespace.add("persistentvolumeclaims", { metadata: { name }, spec });
    await use(name).finally(() => namespace.delete("persistentvolumeclaims", name));
    await expect.poll(() => kubernetesProbe.resources(project), { timeout: 30_000 }).not.toContain(name);
  },

  /** The container's log, and all objects of the namespace but the Secrets that only a proxy mounts. */
  async describe(container: string) {
    const { metadata } = await podOf(container);
    const log = await call("GET", `${pathOf(namespace.name, "pods")}/${metadata.name}/log?container=main`);
    const objects = await Promise.all(
      [...KINDS.filter((kind) => kind !== "secrets"), "events"].map((kind) => namespace.list(kind)),
    );
    const ofOthers = JSON.stringify(await namespace.list("pods", `${LABEL.part}!=proxy`));
    const secrets = (await namespace.list("secrets")).filter(({ metadata }) => ofOthers.includes(`"${metadata.name}"`));
    const decoded = secrets.flatMap(({ data }) => Object.values(data).map(atob));
    return [JSON.stringify(objects), log, ...decoded].join("\n");
  },

  /** Root cannot read the agent's files in the pod, so both users look. */
  async readFiles(container: string, path: string) {
    const users = container.endsWith("=proxy") ? [[]] : [[], AS_AGENT];
    const found = await Promise.all(users.map((user) => run(container, [...user, "grep", "-rsah", "", path])));
    return found.map(({ stdout }) => stdout);
  },

  async confinement({ agent }: Parts) {
    const pod = await podOf(agent);
    const { hostNetwork, dnsPolicy, dnsConfig, volumes, containers } = pod.spec;
    const [{ securityContext }] = containers;
    const settings = {
      networks: hostNetwork ? ["host"] : [pod.metadata.labels[LABEL.name]],
      dns: dnsPolicy === "None" ? dnsConfig.nameservers : [CLUSTER_DNS],
      binds: volumes.filter(({ hostPath }) => hostPath),
      isPrivileged: securityContext.privileged === true,
      canGainPrivileges: securityContext.allowPrivilegeEscalation !== false,
    };
    const { canPing: _, ...inside } = await probeIn(pod, "self");
    return { inside, settings };
  },

  proxyAddress: async ({ proxy }: Parts) => (await podOf(proxy)).status.podIP,
  memberAddress: async ({ agent }: Parts) => (await podOf(agent)).status.podIP,

  /** Runs a command in a pod that is not the sandbox's, but has the labels by which its policies know a member. */
  async runAsIntruder({ agent, proxy }: Parts, argv: string[]) {
    const member = await podOf(agent);
    const labels = { [LABEL.id]: member.metadata.labels[LABEL.id], [LABEL.role]: "member" };
    const { podIP } = (await podOf(proxy)).status;
    const awaitEnforcer = `until timeout 1 bash -c ': </dev/tcp/${podIP}/3128'; do sleep 0.1; done; exec "$@"`;
    return withPod(namespace, { ...like(member), labels }, (pod) =>
      execIn(pod, ["timeout", "60", "bash", "-c", awaitEnforcer, "-", ...argv]),
    );
  },

  /** The protocols by which the agent's node answers the agent, and a pod that no policy selects. */
  async waysToHost({ agent }: Parts) {
    const member = await podOf(agent);
    const spec = { nodeName: member.spec.nodeName };
    return withPod(unrestricted, { ...like(member), spec: { ...spec, hostNetwork: true } }, (node) =>
      withPod(namespace, { ...like(member), spec }, async (free) => {
        const listener = await listenIn(node);
        const [walled, unwalled] = await Promise.all([member, free].map((from) => protocols(from, listener)));
        return { walled, unwalled };
      }),
    );
  },

  /** The protocols by which the second sandbox or a pod with no policy answers the first, and that pod the second's. */
  async waysToNeighbour(one: Parts, two: Parts) {
    const [first, second] = await Promise.all([podOf(one.agent), podOf(two.agent)]);
    return withPod(namespace, like(first), (neighbour) =>
      withPod(namespace, like(first), async (free) => {
        const [open, inSecond] = await Promise.all([listenIn(neighbour), listenIn(second)]);
        const [walled, unwalled] = await Promise.all([protocols(first, open, inSecond), protocols(free, open)]);
        return { walled, unwalled };
      }),
    );
  },

  /**
   * How many queries reach the origin's DNS server, and how many outside names the cluster's DNS resolves: once for
   * the agent, and once for a pod that no policy selects.
   */
  async forwardedQueries({ agent }: Parts, _uplink, origin: Origin, query: (server: string) => string[]) {
    const lookUp = `const r = new dns.Resolver({ timeout: 1500, tries: 1 }); r.setServers(["${CLUSTER_DNS}"]);
      r.resolve4("acme.test", (error) => console.log(error ? "0" : "1"))`;
    const from = async (pod) => [
      (await origin.during(() => execIn(pod, query(origin.address)))).seen.length,
      JSON.parse((await execIn(pod, ["node", "--eval", lookUp])).stdout),
    ];
    const member = await podOf(agent);
    return withPod(namespace, like(member), async (free) => ({
      walled: await from(member),
      unwalled: await from(free),
    }));
  },
};
