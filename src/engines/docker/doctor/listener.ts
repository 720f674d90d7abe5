import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { assetPath } from "../../../assets.js";
import { SandboxError } from "../../../base/errors.js";
import type { Identity } from "../../spec.js";
import type { DockerClient } from "../client/connection.js";
import { createContainer, removeContainer, startContainer } from "../client/containers.js";
import { runExec, startExec } from "../client/exec.js";
import { createOptions, temporary } from "../create-options.js";

const placeSchema = z.object({ addresses: z.array(z.ipv4()), tcp: z.int(), udp: z.int() });
const waysSchema = z.array(z.object({ protocol: z.enum(["tcp", "udp", "icmp"]), address: z.ipv4() }));
const selfSchema = z.object({
  interfaces: z.int(),
  ipv6: z.array(z.string()),
  uid: z.int(),
  capabilities: z.boolean(),
});

/** A container of the doctor's own, which answers with a word that nothing else knows. */
export type Listener = z.infer<typeof placeSchema> & { container: string; word: string };
export type Way = z.infer<typeof waysSchema>[number];

/** Runs `use` beside a listener on this network. Should the doctor be killed, the listener ends by itself. */
export async function withListener<T>(
  client: DockerClient,
  { identity, image, network }: { identity: Identity; image: string; network: string },
  use: (listener: Listener) => Promise<T>,
): Promise<T> {
  const spec = { image, command: ["sleep", "60"], user: "agent", capabilities: [], mounts: [], readOnlyRoot: true };
  const options = temporary(createOptions(identity, "reader", spec, network));
  const container = options.name;
  const word = randomBytes(8).toString("hex");
  await createContainer(client, options);
  try {
    await startContainer(client, container);
    const exec = await startExec(client, container, { argv: await probe("listen", word) });
    const complaint = text(exec.stderr);
    for await (const line of createInterface({ input: exec.stdout })) {
      exec.detach();
      return await use({ ...placeSchema.parse(JSON.parse(line)), container, word });
    }
    throw new SandboxError("the doctor's listener did not start", { detail: await complaint });
  } finally {
    await removeContainer(client, container);
  }
}

/** The ways in which the user `agent` in this container gets an answer from the listener. */
export async function waysTo(client: DockerClient, container: string, listener: Listener): Promise<Way[]> {
  return waysSchema.parse(await runProbe(client, container, "try", JSON.stringify(listener)));
}

export async function lookAround(client: DockerClient, container: string): Promise<z.infer<typeof selfSchema>> {
  return selfSchema.parse(await runProbe(client, container, "self"));
}

async function runProbe(client: DockerClient, container: string, ...args: string[]): Promise<unknown> {
  const { code, stdout, stderr } = await runExec(client, container, { argv: await probe(...args), user: "agent" });
  if (code !== 0) throw new SandboxError(`the doctor's probe failed in ${container}`, { detail: stderr });
  return JSON.parse(stdout);
}

async function probe(...args: string[]): Promise<string[]> {
  // -I: nothing that the agent has written is imported.
  return ["/usr/bin/python3", "-I", "-c", await readFile(assetPath("assets/doctor/probe.py"), "utf8"), ...args];
}
