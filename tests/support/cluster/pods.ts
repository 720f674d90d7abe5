import { randomUUID } from "node:crypto";
import { execa } from "execa";
import { vi } from "vitest";
import { CLUSTER_FOLDER, kubectl } from "./admin.js";
import type { Namespace } from "./namespace.js";

const isRunning = ({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses?.[0].state.running;

export async function runningPods(namespace: Namespace, selector: string) {
  return (await namespace.list("pods", selector)).filter(isRunning);
}

/** Waits for a pod with these labels to be running. */
export function runningPod(namespace: Namespace, selector: string) {
  return vi.waitFor(
    async () => {
      const [pod] = await runningPods(namespace, selector);
      if (!pod) throw new Error(`no pod with ${selector} is running`);
      return pod;
    },
    { timeout: 120_000, interval: 200 },
  );
}

/** Runs a command as the pod's own user. */
export async function execIn({ metadata }, argv: string[]) {
  const args = ["exec", "--namespace", metadata.namespace, metadata.name, "--container", "main", "--", ...argv];
  const { exitCode, stdout, stderr } = await kubectl(args, { reject: false });
  return { code: exitCode, stdout, stderr: stderr.replace(/^command terminated with exit code \d+\n/m, "") };
}

/** Sends a signal to every process of the pod's container, from its node. */
export async function signalPod({ spec, status }, signal: string) {
  const socket = `${CLUSTER_FOLDER}/${spec.nodeName}/containerd.sock`;
  const container = status.containerStatuses[0].containerID.replace("containerd://", "");
  const kill = ["tasks", "kill", "--all", "--signal", signal, container];
  await execa("ctr", ["--address", socket, "--namespace", "k8s.io", ...kill]).catch((error) => {
    // The first process to be killed may take the container with it before the others have had their turn.
    if (signal !== "SIGKILL" || !error.stderr.includes("not found")) throw error;
  });
}

/** Runs `use` beside a pod that is no part of any sandbox. */
export async function withPod(namespace: Namespace, { image, labels = {}, spec = {} }, use) {
  const name = `bystander-${randomUUID().slice(0, 8)}`;
  const containers = [{ name: "main", image, imagePullPolicy: "Never", command: ["sleep", "600"] }];
  await namespace.add("pods", {
    metadata: { name, labels: { ...labels, bystander: name } },
    spec: { containers, terminationGracePeriodSeconds: 0, automountServiceAccountToken: false, ...spec },
  });
  try {
    return await use(await runningPod(namespace, `bystander=${name}`));
  } finally {
    await namespace.delete("pods", name);
  }
}
