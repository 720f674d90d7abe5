import { statSync } from "node:fs";
import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { wholeLines } from "../../base/lines.js";
import { readStored } from "../../base/stored.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { parseEvent, type RunEvent } from "../../run/events.js";
import { type RunSummary, runSummarySchema } from "../../run/summary.js";
import { SUMMARY_FILE } from "../../wire/paths.js";
import { runnerStateSchema } from "../../wire/requests.js";
import type { Notify } from "../../wire/webhooks.js";
import { ask, nothingSchema, open } from "./ask.js";
import { type ComposePlan, readComposePlan } from "./plan.js";
import { readWebhooks } from "./rules.js";
import { KEYS_FILE } from "./serve.js";

const REPOSITORY = "/repository";
const keysSchema = z.object({ ca: z.string(), runnerToken: z.string() });

export type Control = {
  name: string;
  repository: Repository;
  plan: ComposePlan;
  keys: z.infer<typeof keysSchema> | undefined;
  notify: Notify | undefined;
  lastRun: RunSummary | undefined;
};

/** Reads what is root's, then becomes the repository's owner for good, so that all it writes there is theirs. */
export async function takeControl(env: NodeJS.ProcessEnv, given?: string): Promise<Control> {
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
  return { name, repository: await openRepository(REPOSITORY), plan, keys, notify, lastRun };
}

export async function activeRun() {
  return (await ask({ ask: "state" }, runnerStateSchema)).active;
}

/** A run's events from the first, as they come. */
export async function* follow(run: number): AsyncGenerator<RunEvent> {
  const { socket } = await open({ ask: "follow", run }, nothingSchema);
  try {
    for await (const line of wholeLines(socket)) yield parseEvent(line);
  } finally {
    socket.destroy();
  }
}

export async function stop(now: boolean): Promise<void> {
  await ask({ ask: "stop", now }, nothingSchema);
}
