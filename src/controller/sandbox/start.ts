import { basename } from "node:path";
import { SandboxError } from "../../base/errors.js";
import { list, size } from "../../base/format.js";
import { sha256 } from "../../base/hash.js";
import { together } from "../../base/together.js";
import type { EngineFacts, Memory, Observed } from "../../engines/engine.js";
import { totalMemory } from "../../engines/resources.js";
import { judgeCredentialTest } from "../../providers/credential-test.js";
import type { BranchRequest } from "../../wire/branch-request.js";
import type { CredentialTest } from "../../wire/credential-test.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { RunSpec } from "../../wire/spec.js";
import type { Notify } from "../../wire/webhooks.js";
import type { Secrets } from "../load/walls.js";
import type { Plan } from "../plan/plan.js";
import type { Ensured } from "./ensure.js";
import type { BasicSandbox, Sandbox } from "./sandbox.js";

/** Starts the plan's job, or resumes the interrupted run. */
export async function startPlanned(
  sandbox: Sandbox,
  plan: Plan,
  secrets: Secrets,
  { proxy, members, facts, request }: Ensured & { facts: EngineFacts; request?: BranchRequest | undefined },
): Promise<ActiveRun> {
  // The first observation is too old for this: other sandboxes may have come and gone while the image was built.
  const all = await sandbox.engine.list();
  const existing = all.flatMap(({ identity }) => (identity.repository === sandbox.repository.id ? identity.name : []));
  warnOfUnsharedClaims(sandbox, plan.run, existing);
  const spec = {
    ...plan.run,
    request,
    runnerToken: proxy.keys.runnerToken,
    members,
    neighbours: plan.run.work.job === "loop" ? { name: sandbox.name, existing, place: claimScope(sandbox) } : undefined,
    notify: notifySettings(sandbox, secrets),
  };
  const [active] = await together(
    startRun(sandbox, spec, { tests: plan.credentialTests, restartProxy: "Run sandbox up again." }),
    warnIfMemoryIsShort(sandbox, all, facts),
  );
  return active;
}

/** Tries the webhooks and the credentials from inside, through the proxy, and then starts the job. */
export async function startRun(
  sandbox: BasicSandbox,
  spec: RunSpec,
  { tests, restartProxy }: { tests: CredentialTest[]; restartProxy: string },
): Promise<ActiveRun> {
  const runner = await sandbox.runner();
  if (spec.notify?.webhooks.length) await tryWebhooks(sandbox, spec.notify, spec.runnerToken);
  for (const test of spec.work.job === "setup" || spec.work.job === "branch" ? [] : tests) {
    const failure = judgeCredentialTest(test, await runner.ask("testCredential", { test }), restartProxy);
    if (failure) throw failure;
  }
  const { active } = await runner.ask("start", { spec });
  if (!active) throw new SandboxError("the runner did not start the run");
  return active;
}

export function notifySettings({ repository, name }: Sandbox, { webhooks }: Secrets): Notify {
  return { project: basename(repository.root), sandbox: name, webhooks };
}

/** Hands the runner its webhooks, and warns of each that it cannot reach. */
export async function tryWebhooks(sandbox: BasicSandbox, notify: Notify, runnerToken: string): Promise<void> {
  const { warnings } = await (await sandbox.runner()).ask("notify", { notify, runnerToken });
  for (const text of warnings) sandbox.warn(text);
}

/** Stands for this repository on this engine, in claims that other machines can see. */
export function claimScope({ engine, repository, name }: Sandbox): string {
  // Sandboxes in one place learn from their shared volume which of them is alive. Without it, each is a place of its own.
  return sha256(`${repository.id} ${engine.address}${engine.sharesNoVolume ? ` ${name}` : ""}`).slice(0, 8);
}

function warnOfUnsharedClaims({ engine, name, emit }: Sandbox, { work }: Plan["run"], existing: string[]): void {
  const others = existing.filter((other) => other !== name);
  if (!engine.sharesNoVolume || others.length === 0 || work.job !== "loop" || work.source.from !== "files") return;
  const text = `on ${engine.name}, sandboxes share no claims on a backlog in files, so ${name} may take the same tasks as ${list(others)}. Divide them with --only, or use --parallel in one sandbox`;
  emit({ type: "warning", text });
}

/** List `all` once the sandbox runs, so that of two that start at once, at least one sees the other. */
async function warnIfMemoryIsShort({ engine, emit }: Sandbox, all: Observed[], facts: EngineFacts): Promise<void> {
  const running = all.filter(({ agent }) => agent?.isRunning);
  if (running.length < 2 || facts.memory === Infinity) return;
  // Another sandbox may be on its way out, and must not fail this one.
  const readings = await Promise.allSettled(running.map(({ identity }) => engine.memory(identity)));
  const known = readings.flatMap((reading) => (reading.status === "fulfilled" ? (reading.value ?? []) : []));
  const text = memoryWarning(known, facts.memory);
  if (text) emit({ type: "warning", text });
}

/**
 * Two default limits always add up to more than the engine has, and that alone does no harm. So this warns only when
 * the sandboxes also use more than half of it already.
 */
export function memoryWarning(sandboxes: Memory[], engineMemory: number): string | undefined {
  const { used, limit } = totalMemory(sandboxes);
  if (sandboxes.length < 2 || limit <= engineMemory || used <= engineMemory / 2) return undefined;
  return `${sandboxes.length} sandboxes use ${size(used)} of the engine's ${size(engineMemory)} of memory. See them: sandbox ls --all`;
}
