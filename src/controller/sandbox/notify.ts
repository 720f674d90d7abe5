import { basename } from "node:path";
import type { Emit } from "../../base/progress.js";
import { type Notify, unreachableSchema } from "../../wire/webhooks.js";
import type { Plan } from "../plan/plan.js";
import { askRunner } from "./agent/runner.js";
import type { Sandbox } from "./sandbox.js";

export function notifyOf({ repository, identity, walls }: Plan): Notify {
  return { project: basename(repository.root), sandbox: identity.name, webhooks: walls.webhooks };
}

/** Hands the runner the plan's webhooks, and warns of each that it cannot reach. */
export async function tryWebhooks(sandbox: Sandbox, plan: Plan, runnerToken: string, emit: Emit): Promise<void> {
  const request = { ask: "notify", notify: notifyOf(plan), runnerToken } as const;
  for (const text of (await askRunner(sandbox, request, unreachableSchema)).warnings) emit({ type: "warning", text });
}
