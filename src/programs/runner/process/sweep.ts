import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, SandboxError } from "../../../base/errors.js";
import { isMarkingGroup } from "./groups.js";

const DEADLINE_MS = 30_000;

/** Kills every process in a supplementary group. Unlike a process group, it holds `setsid` children too. */
export function killGroup(group: number): Promise<void> {
  return killAll(() => processesInGroup(group));
}

/** Kills all that the runner's commands have left running, such as the servers of setup. */
export function killEveryGroup(): Promise<void> {
  return killAll(() => processesWith(isMarkingGroup));
}

async function killAll(find: () => number[]): Promise<void> {
  const deadline = Date.now() + DEADLINE_MS;
  for (let found = find(); found.length > 0; found = find()) {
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
  return processesWith((other) => other === group);
}

function processesWith(isWanted: (group: number) => boolean): number[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => {
      const status = ignoreExited(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "";
      const dead = /^State:\s+Z/m.test(status) && /^Threads:\s+1$/m.test(status);
      const groups = /^Groups:(.*)/m.exec(status)?.[1]?.match(/\d+/g) ?? [];
      return !dead && groups.some((group) => isWanted(Number(group)));
    })
    .map(Number);
}

export function ignoreExited<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}
