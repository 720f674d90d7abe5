import { createHash } from "node:crypto";
import { basename } from "node:path";
import { SandboxError } from "../../base/errors.js";
import { judgeCredentialTest } from "../../providers/credential-test.js";
import type { CredentialTest } from "../../wire/credential-test.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { Neighbours, RunSpec } from "../../wire/spec.js";
import type { Notify } from "../../wire/webhooks.js";
import type { Plan } from "../plan/plan.js";
import { runAccess } from "./run-access.js";
import type { BasicSandbox, Sandbox } from "./sandbox.js";

/** Starts the plan's job, or resumes the interrupted run. */
export async function startPlanned(sandbox: Sandbox, plan: Plan, runnerToken: string): Promise<ActiveRun> {
  const neighbours = plan.spec.work.job === "loop" ? await findNeighbours(sandbox) : undefined;
  const spec = {
    ...plan.spec,
    runnerToken,
    neighbours,
    notify: notifySettings(plan),
    access: runAccess(plan, sandbox.env),
  };
  return startRun(sandbox, spec, { tests: plan.walls.proofs, restartProxy: "Run sandbox up again." });
}

/** Tries the webhooks and the credentials from inside, through the proxy, and then starts the job. */
export async function startRun(
  sandbox: BasicSandbox,
  spec: RunSpec,
  { tests, restartProxy }: { tests: CredentialTest[]; restartProxy: string },
): Promise<ActiveRun> {
  const runner = await sandbox.runner();
  if (spec.notify?.webhooks.length) await tryWebhooks(sandbox, spec.notify, spec.runnerToken);
  for (const test of spec.work.job === "setup" ? [] : tests) {
    const failure = judgeCredentialTest(test, await runner.ask("testCredential", { test }), restartProxy);
    if (failure) throw failure;
  }
  const { active } = await runner.ask("start", { spec });
  if (!active) throw new SandboxError("the runner did not start the run");
  return active;
}

export function notifySettings({ repository, identity, walls }: Plan): Notify {
  return { project: basename(repository.root), sandbox: identity.name, webhooks: walls.webhooks };
}

/** Hands the runner its webhooks, and warns of each that it cannot reach. */
export async function tryWebhooks(sandbox: BasicSandbox, notify: Notify, runnerToken: string): Promise<void> {
  const { warnings } = await (await sandbox.runner()).ask("notify", { notify, runnerToken });
  for (const text of warnings) sandbox.emit({ type: "warning", text });
}

async function findNeighbours(sandbox: Sandbox): Promise<Neighbours> {
  const existing = (await sandbox.engine.list(sandbox.repository.id)).map(({ identity }) => identity.name);
  return { name: sandbox.name, existing, place: claimScope(sandbox) };
}

/** Stands for this repository on this engine, in claims that other machines can see. */
export function claimScope({ engine, repository }: Sandbox): string {
  return createHash("sha256").update(`${repository.id} ${engine.address}`).digest("hex").slice(0, 8);
}
