import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, SandboxError } from "../../../base/errors.js";

const DEADLINE_MS = 30_000;

/** Kills every process in a supplementary group. Unlike a process group, it holds `setsid` children too. */
export async function killGroup(group: number): Promise<void> {
  const deadline = Date.now() + DEADLINE_MS;
  for (let found = processesInGroup(group); found.length > 0; found = processesInGroup(group)) {
    if (Date.now() > deadline)
      throw new SandboxError(`these processes of the agent could not be killed: ${found.join(", ")}`);
    // All are stopped first, so that none can fork while the others are being killed.
    for (const signal of ["SIGSTOP", "SIGKILL"]) {
      for (const pid of found) ignoreExited(() => process.kill(pid, signal));
    }
    await sleep(5);
  }
}

export function processesInGroup(group: number): number[] {
  const member = new RegExp(`^Groups:.*\\b${group}\\b`, "m");
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => {
      const status = ignoreExited(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "";
      const dead = /^State:\s+Z/m.test(status) && /^Threads:\s+1$/m.test(status);
      return member.test(status) && !dead;
    })
    .map(Number);
}

function ignoreExited<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}
