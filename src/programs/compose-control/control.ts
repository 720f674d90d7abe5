import { spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { readStored } from "../../base/stored.js";
import type { ComposePlan } from "../../controller/compose/stored-plan.js";
import { type BasicSandbox, type Context, Sandbox } from "../../controller/sandbox/sandbox.js";
import { composeEngine } from "../../engines/compose/compose-engine.js";
import { openRepository } from "../../git/repository.js";
import { type RunSummary, runSummarySchema } from "../../run/summary.js";
import { SUMMARY_FILE } from "../../wire/paths.js";
import type { Notify } from "../../wire/webhooks.js";
import { KEYS_FILE } from "./serve.js";
import { FOLDER, readComposePlan, readWebhooks } from "./settings.js";

const REPOSITORY = "/repository";
const keysSchema = z.object({ ca: z.string(), runnerToken: z.string() });

export type Control = {
  sandbox: BasicSandbox;
  plan: ComposePlan;
  keys: z.infer<typeof keysSchema> | undefined;
  notify: Notify | undefined;
  lastRun: RunSummary | undefined;
};

/** Reads what is root's, then becomes the repository's owner for good, so that all it writes there is theirs. */
export async function takeControl({ env, emit }: Omit<Context, "cwd">, given?: string): Promise<Control> {
  const name = env.SANDBOX_NAME ?? "compose";
  if (given !== undefined && given !== name) {
    throw new UsageError(`this is the sandbox ${name}`, {
      remedy: `Another is another project: docker compose -p ${given}`,
    });
  }
  const plan = readComposePlan();
  const keys = readStored(KEYS_FILE, keysSchema);
  const lastRun = readStored(SUMMARY_FILE, runSummarySchema);
  const notify = plan.notify && { project: plan.notify.project, sandbox: name, webhooks: readWebhooks(plan) };
  const { uid, gid } = statSync(REPOSITORY);
  process.setgroups?.([]);
  process.setgid?.(gid);
  process.setuid?.(uid);
  env.HOME = "/nonexistent";
  const sandbox = new Sandbox(composeEngine, await openRepository(REPOSITORY), name, { env, emit });
  return { sandbox, plan, keys, notify, lastRun };
}

/**
 * Starts the process that brings a run's commits into the repository after the shell has gone. It has to start as
 * root, before the run does, so it is told the run's number afterwards. Told none, or 0, it ends.
 */
export function startBackgroundFetcher(): (run: number) => void {
  const containerLog = openSync("/proc/1/fd/2", "a");
  const keeper = spawn(process.execPath, [`${FOLDER}/control.mjs`, "keep"], {
    detached: true,
    stdio: ["pipe", "ignore", containerLog],
  });
  closeSync(containerLog);
  keeper.unref();
  // One that has failed says why in the container's log.
  keeper.stdin?.on("error", () => keeper.stdin?.destroy());
  return (run) => keeper.stdin?.end(String(run));
}
