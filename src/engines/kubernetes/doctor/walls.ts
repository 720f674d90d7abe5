import { SandboxError } from "../../../base/errors.js";
import { together } from "../../../base/together.js";
import type { EgressPolicy } from "../../../egress/policy.js";
import { memberPart, membersAmong } from "../../containers.js";
import { type Finding, fail, pass, wall } from "../../finding.js";
import type { Identity } from "../../spec.js";
import {
  type AsAgent,
  askProxy,
  describeSelf,
  examineOther,
  findWays,
  judgeSecrecy,
  judgeSilence,
  judgeWays,
  proxyIsDown,
  readEnvFile,
  startListener,
  type Target,
  type Way,
} from "../../wall-probes.js";
import { runExec, startExec } from "../client/exec.js";
import type { Pod } from "../client/objects.js";
import { type Cluster, placementOf } from "../cluster.js";
import { manifest } from "../manifests/objects.js";
import { neighbourPod } from "../manifests/pods.js";
import { partsOf } from "../manifests/workloads.js";
import { asAgent, holdMember, runningMembers } from "../members.js";
import { GATE, MAIN, SERVICE_PREFIX } from "../names.js";
import { findRecord, partOf, runningPod, startedMembers } from "../observe.js";
import { findWidenings, NARROW_IT } from "../other-policies.js";
import { type Borrowed, startHelper } from "../reader.js";

/** Two pods of the doctor's own, outside the wall. One is the `target`, and the other shows what a pod with no wall reaches. */
type Neighbour = { run: AsAgent; target: Target; control: Promise<Way[]> };

type Subject = { sandbox: string; neighbour: Neighbour; isProxyRunning: boolean; policy: EgressPolicy | undefined };

const KUBELET_PORT = 10250;
const ENFORCE = "Start no run here. The network plugin has to enforce NetworkPolicy for this traffic too.";

/** Tries the API server, the node and a neighbour from inside each running member. */
export async function examineWalls(
  cluster: Cluster,
  id: Identity,
  policy: EgressPolicy | undefined,
): Promise<Finding[]> {
  const running = await runningMembers(cluster, id);
  const holds = await Promise.all(running.map((pod) => holdMember(cluster, pod)));
  const held = running.filter((_, index) => holds[index]);
  return examinePods(cluster, id, held, policy).finally(() => {
    for (const release of holds) release?.();
  });
}

async function examinePods(cluster: Cluster, id: Identity, pods: Pod[], policy: EgressPolicy | undefined) {
  const [started, proxy] = await Promise.all([startedMembers(cluster, id), runningPod(cluster, id, "proxy")]);
  const members = membersAmong([...started.map(memberPart), ...pods.map(partOf)]);
  const podOf = (part: string) => pods.find((pod) => partOf(pod) === part);
  const first = podOf("agent");
  if (!first) throw new SandboxError(`${id.name} is no longer running`);

  return withNeighbour(cluster, id, async (neighbour) => {
    const subject = { sandbox: id.name, neighbour, isProxyRunning: proxy !== undefined, policy };
    const inside = (pod: Pod) => {
      const run: AsAgent = (argv) => runExec(cluster, { pod: pod.metadata.name, container: MAIN, argv: asAgent(argv) });
      return { run, examine: () => examineMember(pod, run, subject) };
    };
    const rows = await together(
      examinePolicies(cluster, id, partsOf({ members })),
      inside(first).examine(),
      ...members.map((member) => {
        const pod = podOf(memberPart(member));
        return examineOther(id.name, member, pod && inside(pod));
      }),
    );
    return rows.flat();
  });
}

async function examinePolicies(cluster: Cluster, id: Identity, parts: string[]): Promise<Finding[]> {
  const found = await findWidenings(cluster, id, parts);
  const name = "other policies";
  return [found.length > 0 ? fail(name, found.join("\n"), NARROW_IT) : pass(name, "none widens the wall")];
}

async function withNeighbour<T>(cluster: Cluster, id: Identity, use: (neighbour: Neighbour) => Promise<T>): Promise<T> {
  const record = await findRecord(cluster, id, "agent");
  if (!record) throw new SandboxError(`${id.name} is still starting`);
  const wanted = manifest("Pod", id, "neighbour", { spec: neighbourPod(record, placementOf(cluster)) });
  const start = () => startHelper(cluster, wanted, "doctor", "the doctor's neighbour");
  // No policy filters what a pod sends to itself, so the control comes from another.
  const starts = [start(), start()] as const;
  try {
    const [listener, caller] = await together(...starts);
    const where = ({ pod }: Borrowed) => ({ pod: pod.metadata.name, container: MAIN });
    const run: AsAgent = (argv) => runExec(cluster, { ...where(caller), argv });
    const { target, detach } = await startListener((argv) => startExec(cluster, { ...where(listener), argv }));
    return await use({ run, target, control: findWays(run, target) }).finally(detach);
  } finally {
    const started = (await Promise.allSettled(starts)).filter((one) => one.status === "fulfilled");
    await together(...started.map(({ value }) => value.release()));
  }
}

async function examineMember(pod: Pod, run: AsAgent, { sandbox, neighbour, isProxyRunning, policy }: Subject) {
  const [self, apiServer, node, toNeighbour, control, refusal, token, resolver, envFile] = await Promise.all([
    describeSelf(run),
    examineTarget("API server", run, neighbour, []),
    examineTarget("its node", run, neighbour, [pod.status.hostIP ?? "", `${KUBELET_PORT}`]),
    findWays(run, neighbour.target),
    neighbour.control,
    isProxyRunning ? askProxy(run, neighbour.target) : proxyIsDown(sandbox),
    run(["/usr/bin/test", "-e", "/var/run/secrets"]),
    run(["/usr/bin/cat", "/etc/resolv.conf"]),
    readEnvFile(run),
  ]);
  const servers = [...resolver.stdout.matchAll(/^nameserver\s+(\S+)/gm)].map(([, address]) => address).join(", ");
  const added = [...pod.spec.initContainers, ...pod.spec.containers]
    .map(({ name }) => name)
    .filter((name) => name !== MAIN && name !== GATE && !name.startsWith(SERVICE_PREFIX));
  return [
    wall("networks", self.interfaces === 1, "only the pod's own", `${self.interfaces} interfaces`),
    apiServer,
    node,
    ...judgeWays("a neighbour", toNeighbour, control, self.canPing, ENFORCE),
    refusal,
    wall("DNS", servers === "127.0.0.1", "queries go to no server", `queries go to ${servers || "an unknown server"}`),
    wall("token", token.code === 1, "no service account's token", "something is mounted at /var/run/secrets"),
    wall("sidecars", added.length === 0, "the cluster has added none", `the cluster has added ${added.join(", ")}`),
    wall("privileges", self.uid !== 0 && !self.capabilities, "none", "the agent is root, or has capabilities"),
    ...(policy ? [judgeSecrecy({ inspection: JSON.stringify(pod) }, envFile, policy)] : []),
  ];
}

/** `place` is an address and a port. Without them it is the API server, which a variable names in every container. */
async function examineTarget(name: string, inside: AsAgent, neighbour: Neighbour, place: string[]): Promise<Finding> {
  const script =
    '[[ $1 ]] || set -- "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT"; echo trying; : <>"/dev/tcp/$1/$2"';
  const connects = async (run: AsAgent) => {
    const { code, stdout, stderr } = await run(["/usr/bin/timeout", "3", "/bin/bash", "-c", script, "bash", ...place]);
    if (!stdout.startsWith("trying")) throw new SandboxError("the doctor's probe failed", { detail: stderr });
    return code === 0;
  };
  const [isOpen, answersOutside] = await Promise.all([connects(inside), connects(neighbour.run)]);
  return isOpen ? fail(name, "the agent reaches it", ENFORCE) : judgeSilence(name, answersOutside);
}
