import { UsageError } from "../../base/errors.js";
import { countDenials } from "../../egress/denials.js";
import { formatRule, parseRule } from "../../egress/rule.js";
import type { Process, Terminal } from "../../engines/engine.js";
import type { Member } from "../../wire/members.js";
import { absentMember } from "../sandbox/absent-member.js";
import * as ending from "../sandbox/down.js";
import { fetchWork } from "../sandbox/fetch.js";
import { findSandbox, listNames } from "../sandbox/find.js";
import { allowRules, readProxyEntries } from "../sandbox/proxy.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { stopRun } from "../sandbox/stop.js";
import { readFullStatus } from "../sandbox/vitals.js";
import type { SandboxStatus, SandboxWork, Target } from "./results.js";
import type { Denial, Vitals } from "./types.js";

export { onEach } from "../sandbox/several.js";
export { readStatuses as list } from "../sandbox/status.js";

/** Does the work on the target, and adds the sandbox's name to the result. */
async function onTarget<T>(target: Target, work: (sandbox: Sandbox) => Promise<T>): Promise<T & { name: string }> {
  await using sandbox = await findSandbox(target, target.name);
  return { ...(await work(sandbox)), name: sandbox.name };
}

export function status(target: Target): Promise<SandboxStatus & Vitals> {
  return onTarget(target, readFullStatus);
}

export function fetch(target: Target): Promise<SandboxWork> {
  return onTarget(target, async (sandbox) => ({ work: await fetchWork(sandbox) }));
}

export function stop(target: Target, { now = false }): Promise<SandboxWork & { wasActive: boolean }> {
  return onTarget(target, async (sandbox) => {
    // A run that the cluster is restarting would otherwise be taken for over, and then go on.
    await sandbox.engine.awaitRestart?.(sandbox.identity, undefined);
    const wasActive = await stopRun(sandbox, now);
    return { wasActive, work: await fetchWork(sandbox) };
  });
}

export function down(target: Target): Promise<SandboxWork> {
  return onTarget(target, async (sandbox) => ({ work: await ending.down(sandbox) }));
}

/** This cannot be undone, so the current branch does not choose among several sandboxes. */
export async function remove(target: Target, { force = false, onlyOwn = false }): Promise<SandboxWork> {
  const names = target.name === undefined ? await listNames(target) : [target.name];
  if (names.length > 1) {
    const remedy = "Name the ones to remove.";
    throw new UsageError("this repository has several sandboxes", { detail: names.join("\n"), remedy });
  }
  const named = { ...target, name: names[0] };
  return onTarget(named, async (sandbox) => ({ work: await ending.remove(sandbox, { force, onlyOwn }) }));
}

/** Returns the rules as sandbox.yaml would have them. */
export async function allow(target: Target, typed: string[]): Promise<{ name: string; rules: string[] }> {
  const rules = typed.map(parseRule);
  return onTarget(target, async (sandbox) => {
    await allowRules(sandbox, rules);
    return { rules: [...new Set(rules.map(formatRule))] };
  });
}

export function denied(target: Target): Promise<{ name: string; denials: Denial[] }> {
  return onTarget(target, async (sandbox) => ({ denials: await countDenials(readProxyEntries(sandbox)) }));
}

/** Starts a command in a member as the agent would: with its user, its folder and its environment. */
export async function exec(target: Target, member: Member, argv: string[], terminal?: Terminal): Promise<Process> {
  const sandbox = await findSandbox(target, target.name);
  const started = await sandbox.engine.exec(sandbox.identity, member, argv, terminal);
  if (!started) throw await absentMember(sandbox, member);
  return started;
}
