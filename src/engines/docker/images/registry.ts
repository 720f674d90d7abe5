import { sum } from "../../../base/collections.js";
import { explain, messageOf, SandboxError } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import { type ImagePlan, registryTag } from "../../../image/plan.js";
import type { ImageSource } from "../../engine.js";
import type { DockerClient } from "../client/connection.js";
import { hasImage } from "../client/images.js";
import { registryOf } from "../client/login.js";
import { nameOf, pullImage, pushImage, type Reference, type Transfer } from "../client/registry.js";
import { ensureImage } from "./build.js";

const DEADLINE_MINUTES = 120;
const ABSENT = /manifest unknown|name unknown|not found/i;
const REFUSED = /unauthorized|denied|no basic auth|authentication required|forbidden|\b40[13]\b/i;
const FINISHED = /^(Pushed|Pull complete|Layer already exists|Already exists|Mounted from)/;

export async function referenceOf(client: DockerClient, plan: ImagePlan, repository: string): Promise<Reference> {
  return { repository, tag: registryTag(plan.tag, (await client.docker.version()).Arch) };
}

/** Takes the engine's image, else the repository's, else builds it. */
export async function obtainImage(client: DockerClient, plan: ImagePlan, from: ImageSource, emit: Emit): Promise<void> {
  if (from.repository && !(await hasImage(client, plan.tag))) await tryPull(client, plan, from.repository, emit);
  await ensureImage(client, plan, from.network, emit);
}

async function tryPull(client: DockerClient, plan: ImagePlan, repository: string, emit: Emit): Promise<void> {
  const from = await referenceOf(client, plan, repository);
  emit({ type: "info", text: `pulling ${nameOf(from)}` });
  try {
    await show(`pulling the ${plan.title} image`, pullImage(client, from, plan.tag, deadline()), emit);
  } catch (error) {
    const isAbsent = !(error instanceof SandboxError) && ABSENT.test(messageOf(error));
    const why = `${reasonOf(error)}\n${remedyFor(error, repository)}`.trim();
    if (isAbsent) emit({ type: "info", text: `the registry does not have the ${plan.title} image, so it is built` });
    else emit({ type: "warning", text: `cannot pull the ${plan.title} image, so it is built\n${why}` });
  }
}

/** Pushes an image that the engine has, and gives its name in the registry. */
export async function shareImage(
  client: DockerClient,
  plan: ImagePlan,
  repository: string,
  emit: Emit,
): Promise<string> {
  const to = await referenceOf(client, plan, repository);
  emit({ type: "info", text: `pushing ${nameOf(to)}` });
  try {
    const last = await show(`pushing the ${plan.title} image`, pushImage(client, plan.tag, to, deadline()), emit);
    if (!last.includes("digest: ")) throw new Error("The engine ended the push before the registry had confirmed it.");
    return nameOf(to);
  } catch (cause) {
    throw new SandboxError(`pushing the ${plan.title} image to ${repository} failed`, {
      cause,
      detail: reasonOf(cause),
      remedy: remedyFor(cause, repository),
    });
  }
}

export function deadline(): AbortSignal {
  return AbortSignal.timeout(DEADLINE_MINUTES * 60_000);
}

/** Gives all that the engine said of the image as a whole. */
export async function show(doing: string, transfers: AsyncIterable<Transfer>, emit: Emit): Promise<string> {
  const layers = new Map<string, { bytes: number; isDone: boolean }>();
  let said = "";
  for await (const { id, status, bytes = 0 } of transfers) {
    if (!id) {
      said += `${status}\n`;
      continue;
    }
    layers.set(id, { bytes: Math.max(bytes, layers.get(id)?.bytes ?? 0), isDone: FINISHED.test(status) });
    const all = [...layers.values()];
    const megabytes = Math.round(sum(all.map((layer) => layer.bytes)) / 1e6);
    const done = all.filter(({ isDone }) => isDone).length;
    emit({ type: "build.output", text: `${doing}: ${done} of ${all.length} layers, ${megabytes} MB` });
  }
  return said;
}

export function reasonOf(error: unknown): string {
  return explain(error).replace(/^\(HTTP code \d+\) [^-]*- /, "");
}

function remedyFor(error: unknown, repository: string): string {
  if (error instanceof SandboxError) return "";
  const message = messageOf(error);
  if (REFUSED.test(message)) return `Log in as a user who may do that: docker login ${registryOf(repository)}`;
  if (/x509|HTTP response to HTTPS/.test(message)) return "The engine does not trust the registry: give it the CA.";
  return "Check image.repository, and that the engine's machine can reach the registry.";
}
