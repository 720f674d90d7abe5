import type { Member } from "../../wire/members.js";
import { AGENT_HOME, ENTER, WORKSPACE } from "../../wire/paths.js";
import { memberPart } from "../containers.js";
import type { Memory, Process, Terminal } from "../engine.js";
import { totalMemory } from "../resources.js";
import type { Identity } from "../spec.js";
import type { Client } from "./client/connection.js";
import { runExec, startExec } from "./client/exec.js";
import { listObjects, type Pod } from "./client/objects.js";
import { LABEL, MAIN, sandboxLabels } from "./names.js";
import { containerStatus, findRecord, isRunning, partOf, runningPod } from "./observe.js";

/** An exec has no user, folder or environment of its own. */
export function asAgent(argv: string[], variables: string[] = []): string[] {
  const user = ["/usr/bin/setpriv", "--reuid=agent", "--regid=agent", "--init-groups", "--"];
  return [...user, "/usr/bin/env", "-C", WORKSPACE, `HOME=${AGENT_HOME}`, ...variables, ...argv];
}

export async function execInMember(
  client: Client,
  id: Identity,
  member: Member,
  argv: string[],
  terminal: Terminal | undefined,
): Promise<Process | undefined> {
  const pod = (await runningPod(client, id, memberPart(member)))?.metadata.name;
  const command = asAgent([ENTER, ...argv], terminal && [`TERM=${terminal.type}`]);
  return pod === undefined ? undefined : startExec(client, { pod, container: MAIN, argv: command, terminal });
}

export async function runnerState(client: Client, id: Identity): Promise<"running" | "stopped" | "out-of-memory"> {
  const pods = await listObjects(client, "Pod", sandboxLabels(id, "agent"));
  if (pods.some(isRunning)) return "running";
  const { state, lastState } = (pods[0] && containerStatus(pods[0], MAIN)) ?? {};
  return (state?.terminated ?? lastState?.terminated)?.reason === "OOMKilled" ? "out-of-memory" : "stopped";
}

export async function runningMembers(client: Client, id: Identity): Promise<Pod[]> {
  return (await listObjects(client, "Pod", { ...sandboxLabels(id), [LABEL.role]: "member" })).filter(isRunning);
}

/** The metrics API is an add-on, so each member's own cgroup is read. */
export async function memoryOfMembers(client: Client, id: Identity): Promise<Memory | undefined> {
  const [pods, record] = await Promise.all([runningMembers(client, id), findRecord(client, id, "agent")]);
  if (!pods.some((pod) => partOf(pod) === "agent")) return undefined;
  // The files are those of cgroup v2 and v1.
  const script =
    "cd /sys/fs/cgroup; if test -e memory.max; then cat memory.current memory.max memory.stat; else cd memory; cat memory.usage_in_bytes memory.limit_in_bytes memory.stat; fi";
  const read = (pod: Pod) =>
    runExec(client, { pod: pod.metadata.name, container: MAIN, argv: ["/bin/sh", "-c", script] });
  // A member that the run has freed may end meanwhile.
  const outcomes = await Promise.allSettled(pods.map(read));
  const readings = outcomes.flatMap((one) => (one.status === "fulfilled" && parseMemory(one.value.stdout)) || []);
  return readings.length > 0 ? totalMemory(readings, record?.memory) : undefined;
}

function parseMemory(text: string): Memory | undefined {
  const [, usage, limit] = /^(\d+)\n(\d+)\n/.exec(text) ?? [];
  const cache = Number(/^inactive_file (\d+)/m.exec(text)?.[1] ?? 0);
  return usage ? { used: Math.max(0, Number(usage) - cache), limit: Number(limit) } : undefined;
}

/**
 * A member that a run has freed stays for as long as a command is in it. This starts one, and gives what ends it.
 * Undefined where the member has ended already.
 */
export async function holdMember(client: Client, pod: Pod): Promise<(() => void) | undefined> {
  const argv = ["/bin/sh", "-c", "echo held; exec cat"];
  const [started] = await Promise.allSettled([startExec(client, { pod: pod.metadata.name, container: MAIN, argv })]);
  if (started.status === "rejected") return undefined;
  const exec = started.value;
  const first = await exec.stdout[Symbol.asyncIterator]().next();
  return first.done ? undefined : exec.detach;
}
