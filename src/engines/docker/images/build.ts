import * as z from "zod";
import { explain, messageOf, SandboxError } from "../../../base/errors.js";
import { duration } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import { assetTable, regExpSchema } from "../../../base/tables.js";
import { type BuildNetwork, hidePasswords, needsHostNetwork, networkFiles, proxyArgs } from "../../../image/network.js";
import type { ImagePlan } from "../../../image/plan.js";
import { type Build, buildClassically, buildWithBuildKit } from "../client/build.js";
import type { DockerClient } from "../client/connection.js";
import { findImage, hasImage } from "../client/images.js";
import { readBuildKitStatus, readBuildOutput } from "./build-output.js";
import { keepsNode, NODE_IMAGE_LABEL, obtainNodeImage } from "./node-image.js";

const TAIL_LINES = 30;
const DEADLINE_MINUTES = 60;
const HEARTBEAT_MS = 20_000;

const remedies = assetTable("build-remedies", z.array(z.object({ sign: regExpSchema, remedy: z.string() })));

/** Builds the image unless the engine has it. */
export async function ensureImage(
  client: DockerClient,
  plan: ImagePlan,
  network: BuildNetwork,
  emit: Emit,
): Promise<void> {
  if (!(await isUpToDate(client, plan, emit))) await makeImage(client, plan, { network, cache: true }, emit);
}

export async function isUpToDate(client: DockerClient, plan: ImagePlan, emit: Emit): Promise<boolean> {
  const labels = (await findImage(client, plan.tag))?.labels;
  return labels !== undefined && (plan.node === undefined || (await keepsNode(client, plan.node, labels, emit)));
}

export async function makeImage(
  client: DockerClient,
  plan: ImagePlan,
  { network, cache }: { network: BuildNetwork; cache: boolean },
  emit: Emit,
): Promise<void> {
  const signal = AbortSignal.timeout(DEADLINE_MINUTES * 60_000);
  const nodeImage = plan.node && (await obtainNodeImage(client, plan.node, signal, emit));
  const build: Build = {
    tag: plan.tag,
    labels: { ...plan.labels, ...(nodeImage && { [NODE_IMAGE_LABEL]: nodeImage }) },
    files: [...plan.files, ...networkFiles(network)],
    args: { ...proxyArgs(network), ...(nodeImage && { NODE_IMAGE: nodeImage }) },
    hostNetwork: needsHostNetwork(network),
    cache,
    login: (registry) => loginOrNone(client, registry, emit),
    signal,
  };
  const lines = client.usesBuildKit
    ? readBuildKitStatus(buildWithBuildKit(client, build))
    : readBuildOutput(buildClassically(client, build));
  // By vertex. The other builders have none, as they run one step at a time.
  const steps = new Map<string | undefined, { where: string; tail: string[] }>();
  let failed: string | undefined;
  let stepStarted = Date.now();
  const heartbeat = setInterval(() => {
    const text = `still building the ${plan.title} image (${duration(Date.now() - stepStarted)} in this step)`;
    emit({ type: "info", text });
  }, HEARTBEAT_MS);
  try {
    for await (const { vertex, ...line } of lines) {
      if (line.type === "step") {
        steps.set(vertex, { where: ` at step ${line.step} of ${line.steps}: ${line.text}`, tail: [] });
        stepStarted = Date.now();
        heartbeat.refresh();
        emit({ ...line, type: "build.step", image: plan.title });
      } else if (line.type === "output") {
        const { where = "", tail = [] } = steps.get(vertex) ?? {};
        steps.set(vertex, { where, tail: [...tail, line.text].slice(-TAIL_LINES) });
        emit({ type: "build.output", text: line.text });
      } else failed = vertex;
    }
    if (!(await hasImage(client, plan.tag))) throw new Error("The engine ended the build without an image.");
  } catch (cause) {
    const { where = "", tail = [] } = steps.get(failed) ?? {};
    const reason = signal.aborted ? `It had not ended after ${DEADLINE_MINUTES} minutes.` : reasonOf(cause);
    const detail = [...tail, reason].join("\n");
    const remedy =
      remedies().find(({ sign }) => sign.test(detail))?.remedy ?? "The steps before this one are kept: try again.";
    throw new SandboxError(`building the ${plan.title} image failed${where}`, { cause, detail, remedy });
  } finally {
    clearInterval(heartbeat);
  }
}

/** Most base images need no login, so a credential helper that is broken does not stop the build. */
async function loginOrNone(client: DockerClient, registry: string, emit: Emit) {
  try {
    return await client.login(registry);
  } catch (error) {
    emit({ type: "warning", text: `the build pulls from ${registry} without a login\n${explain(error)}` });
    return { serveraddress: registry };
  }
}

const STEP_FAILED =
  /^(?:The command '.*' returned a non-zero code:|.*process ".*" did not complete successfully: exit code:|building at STEP ".*": while running runtime: exit status) (\d+)\s*$/s;

/** Each builder repeats the whole command, which the message has already named. */
function reasonOf(cause: unknown): string {
  return hidePasswords(messageOf(cause)).replace(STEP_FAILED, "The step exited with status $1.");
}
