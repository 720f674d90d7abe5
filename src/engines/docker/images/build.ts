import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { messageOf, SandboxError } from "../../../base/errors.js";
import { duration } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import { assetTable, regExpSchema } from "../../../base/tables.js";
import { type BuildNetwork, hidePasswords, needsHostNetwork, networkFiles, proxyArgs } from "../../../image/network.js";
import type { ImagePlan } from "../../../image/plan.js";
import type { DockerClient } from "../client/connection.js";
import { buildImage, findImage, hasImage } from "../client/images.js";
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
  const output = buildImage(client, {
    tag: plan.tag,
    labels: { ...plan.labels, ...(nodeImage && { [NODE_IMAGE_LABEL]: nodeImage }) },
    files: [...plan.files, ...networkFiles(network)],
    args: { ...proxyArgs(network), ...(nodeImage && { NODE_IMAGE: nodeImage }) },
    hostNetwork: needsHostNetwork(network),
    cache,
    signal,
  });
  let where = "";
  let tail: string[] = [];
  let stepStarted = Date.now();
  const heartbeat = setInterval(() => {
    const text = `still building the ${plan.title} image (${duration(Date.now() - stepStarted)} in this step)`;
    emit({ type: "info", text });
  }, HEARTBEAT_MS);
  try {
    for await (const line of readBuildOutput(output)) {
      if (line.type === "step") {
        where = ` at step ${line.step} of ${line.steps}: ${line.text}`;
        tail = [];
        stepStarted = Date.now();
        heartbeat.refresh();
        emit({ ...line, type: "build.step", image: plan.title });
      } else {
        tail = [...tail, line.text].slice(-TAIL_LINES);
        emit({ type: "build.output", text: line.text });
      }
    }
    if (!(await hasImage(client, plan.tag))) throw new Error("The engine ended the build without an image.");
  } catch (cause) {
    const reason = signal.aborted ? `It had not ended after ${DEADLINE_MINUTES} minutes.` : reasonOf(cause);
    const detail = [...tail, reason].join("\n");
    const remedy =
      remedies().find(({ sign }) => sign.test(detail))?.remedy ?? "The steps before this one are kept: try again.";
    throw new SandboxError(`building the ${plan.title} image failed${where}`, { cause, detail, remedy });
  } finally {
    clearInterval(heartbeat);
  }
}

/** The engine repeats the whole command, which the message has already named. */
function reasonOf(cause: unknown): string {
  const message = hidePasswords(messageOf(cause));
  return message.replace(/^The command '.*' returned a non-zero code: (\d+)$/s, "The step exited with status $1.");
}

type BuildLine = { type: "step"; step: number; steps: number; text: string } | { type: "output"; text: string };

const LINE_CAP = 4000;
const STEP = /^Step (\d+)\/(\d+) : (.*)$/;
const BUILDER_CHATTER = /^( ---> |Successfully (built|tagged) ).*|( ---> Removed|Removing) intermediate container \w+$/;

/** The builder's output as steps and whole, harmless lines. */
export async function* readBuildOutput(pieces: AsyncIterable<string>): AsyncGenerator<BuildLine> {
  let rest = "";
  try {
    for await (const piece of pieces) {
      const lines = (rest + piece).split(/[\r\n]/);
      rest = (lines.pop() ?? "").slice(0, LINE_CAP);
      yield* lines.flatMap(classify);
    }
  } finally {
    // A failing program's last words may have no line end.
    yield* classify(rest);
  }
}

function classify(raw: string): BuildLine[] {
  const plain = stripVTControlCharacters(raw.slice(0, LINE_CAP)).replace(/\p{Cc}/gu, " ");
  const text = hidePasswords(plain).replace(BUILDER_CHATTER, "").trimEnd();
  if (text === "") return [];
  const [, step, steps, instruction] = STEP.exec(text) ?? [];
  if (instruction === undefined) return [{ type: "output", text }];
  return [{ type: "step", step: Number(step), steps: Number(steps), text: summarize(instruction) }];
}

/** What an installing step installs says more than its options do. */
function summarize(instruction: string): string {
  const [, program, words] = /^RUN .*?\b(apt-get|npm) install ([^&]*)/.exec(instruction) ?? [];
  if (words === undefined) return instruction.replace(/\s+/g, " ");
  const isPackage = (word: string) => (program === "npm" ? /.@\d/ : /^[a-z0-9]/).test(word);
  return `${program} install ${words.split(/\s+/).filter(isPackage).join(" ")}`;
}
