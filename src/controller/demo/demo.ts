import { messageOf } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { connect } from "../../engines/docker/client/connection.js";
import type { RunEvent } from "../../run/events.js";
import type { RunSummary } from "../../run/summary.js";
import { planRequest, readRequest, type UpOptions } from "../plan/request.js";
import { askToStop } from "../sandbox/agent/runner.js";
import { ensureImages } from "../sandbox/apply.js";
import { destroy, down } from "../sandbox/down.js";
import { followRun } from "../sandbox/follow.js";
import { checkName } from "../sandbox/name.js";
import { type Sandbox, sandboxNamed } from "../sandbox/sandbox.js";
import { up } from "../sandbox/up.js";
import { copyExample } from "./example.js";
import { planScripted } from "./scripted.js";
import { removeStandIn, type StandIn, startStandIn } from "./stand-in.js";

export type DemoOptions = { folder?: string; name?: string; live: boolean; env: NodeJS.ProcessEnv; emit: Emit };

/** A demo whose folder and images are there. Nothing runs yet, so there is nothing to clear away. */
export type Demo = { sandbox: Sandbox; options: UpOptions; image: string; standIn?: StandIn };

export async function prepareDemo({ folder, name, live, env, emit }: DemoOptions): Promise<Demo> {
  if (name !== undefined) checkName(name);
  const engine = await connect(env);
  const cwd = await copyExample(folder, env);
  emit({ type: "info", text: `the example app is in ${cwd}` });

  // The example's sandbox.yaml asks for nothing beyond the walls.
  const request = await readRequest({ cwd, env, name, flags: {}, approve: async () => false, emit });
  const sandbox = sandboxNamed(engine, request.repository, request.name);
  const scripted = live ? undefined : await planScripted(sandbox, env);
  const options = { ...request, env: scripted?.env ?? env, emit: live ? emit : withoutBilling(emit) };
  // `up` gives the plan's notices later.
  const plan = await planRequest({ ...options, emit: () => undefined });
  await ensureImages(sandbox, plan, emit);
  return { sandbox, options, image: plan.images.agent.tag, standIn: scripted?.standIn };
}

/** Works through the example's backlog. However that ends, the work is fetched and nothing is left running. */
export async function runDemo(
  { sandbox, options, image, standIn }: Demo,
  onEvent: (event: RunEvent) => Promise<void>,
  signal: AbortSignal,
): Promise<RunSummary> {
  const { emit } = options;
  const stop = () =>
    askToStop(sandbox, true).catch((error: unknown) => {
      emit({ type: "warning", text: `the run could not be asked to stop: ${messageOf(error)}` });
    });
  try {
    if (standIn) await startStandIn(sandbox.engine, standIn, image);
    const started = await up(options);
    if (signal.aborted) await stop();
    else signal.addEventListener("abort", stop);
    return await followRun(started, { onEvent, emit });
  } finally {
    signal.removeEventListener("abort", stop);
    try {
      await ((await findAgent(sandbox)) ? down(sandbox, emit) : destroy(sandbox));
    } finally {
      if (standIn) await removeStandIn(sandbox.engine, standIn);
    }
  }
}

/** The made-up token would be announced as the user's subscription. */
function withoutBilling(emit: Emit): Emit {
  return (progress) => {
    if (progress.type !== "info" || !progress.text.includes("CLAUDE_CODE_OAUTH_TOKEN")) emit(progress);
  };
}
