import { UsageError } from "../../base/errors.js";
import type { Refusal } from "../../wire/steering.js";
import type { Answered, Told } from "../api/steering-types.js";
import type { RunnerClient } from "../runner-client/client.js";
import { withLock } from "../store/lock.js";
import type { BasicSandbox } from "./sandbox.js";

/** Adds a note to the later prompts of the run, or of one task, and hands it to the agents that can take it now. */
export async function tellRun(sandbox: BasicSandbox, note: { text: string; task?: string | undefined }): Promise<Told> {
  const reply = await withRunner(sandbox, (runner) => runner.ask("tell", note));
  if ("refused" in reply) throw refusalError(reply.refused);
  return { name: sandbox.name, ...reply };
}

/** Reopens a blocked task, with the text in its prompts. */
export async function answerTask(sandbox: BasicSandbox, answer: { text: string; task: string }): Promise<Answered> {
  const reply = await withRunner(sandbox, (runner) => runner.ask("answer", answer));
  if ("refused" in reply) throw refusalError(reply.refused);
  return { name: sandbox.name, ...reply };
}

/** In a stopped sandbox the reader appends to the journal. The lock keeps `up` from starting the runner meanwhile. */
async function withRunner<T>(sandbox: BasicSandbox, ask: (runner: RunnerClient) => Promise<T>): Promise<T> {
  const live = await sandbox.liveRunner();
  if (live) return ask(live);
  const onWait = () => sandbox.inform(`waiting for another command to finish with ${sandbox.name}`);
  const locked = async () => {
    const runner = await sandbox.anyRunner();
    if (!runner) throw new UsageError(`${sandbox.name} has no run yet`, { remedy: "Start one: sandbox up" });
    return ask(runner).finally(() => sandbox.disconnect());
  };
  return withLock(sandbox, "containers", locked, onWait);
}

function refusalError({ why, detail, remedy }: Refusal): UsageError {
  return new UsageError(why, { detail, remedy });
}
