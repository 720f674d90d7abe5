import { SandboxError } from "../../../base/errors.js";
import type { Identity } from "../../spec.js";
import { type AsAgent, describeSelf, findWays, startListener, type Target } from "../../wall-probes.js";
import type { DockerClient } from "../client/connection.js";
import { createContainer, findContainer, removeContainer, startContainer } from "../client/containers.js";
import { runExec, startExec } from "../client/exec.js";
import { createOptions, temporary } from "../create-options.js";

export type Listener = Target & { container: string };

/** Runs `use` beside a listener on this network. Should the doctor be killed, the listener ends by itself. */
export async function withListener<T>(
  client: DockerClient,
  { identity, image, network }: { identity: Identity; image: string; network: string },
  use: (listener: Listener) => Promise<T>,
): Promise<T> {
  const spec = { image, command: ["sleep", "300"], user: "agent", capabilities: [], mounts: [], readOnlyRoot: true };
  const options = temporary(createOptions(identity, "reader", spec, network));
  const container = options.name;
  await createContainer(client, options);
  try {
    await startContainer(client, container);
    const { target, detach } = await startListener((argv) => startExec(client, container, { argv }));
    detach();
    const result = await use({ ...target, container });
    if ((await findContainer(client, container))?.running) return result;
    throw new SandboxError("the doctor's listener ended too soon, so the probes prove nothing");
  } finally {
    await removeContainer(client, container);
  }
}

export function asAgent(client: DockerClient, container: string): AsAgent {
  return (argv) => runExec(client, container, { argv, user: "agent" });
}

export function waysTo(client: DockerClient, container: string, target: Target) {
  return findWays(asAgent(client, container), target);
}

export function lookAround(client: DockerClient, container: string) {
  return describeSelf(asAgent(client, container));
}
