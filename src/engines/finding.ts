import { messageOf, SandboxError } from "../base/errors.js";

/** A row of the doctor's table. A warning needs no action before a run; a failure does. */
export type Finding = { name: string; status: "pass" | "warn" | "fail"; detail: string; remedy?: string };

export function pass(name: string, detail: string): Finding {
  return { name, status: "pass", detail };
}

export function warn(name: string, detail: string, remedy: string): Finding {
  return { name, status: "warn", detail, remedy };
}

export function fail(name: string, detail: string, remedy: string): Finding {
  return { name, status: "fail", detail, remedy };
}

export const REBUILD = "Start no run here. Keep the work and make the sandbox anew: sandbox rm, then sandbox up";

export function wall(name: string, holds: boolean, ifHeld: string, ifNot: string): Finding {
  return holds ? pass(name, ifHeld) : fail(name, ifNot, REBUILD);
}

export function failureOf(name: string, error: unknown): Finding {
  const known = error instanceof SandboxError ? error : undefined;
  const detail = [messageOf(error), known?.detail?.trim()].filter(Boolean).join("\n");
  return { name, status: "fail", detail, ...(known?.remedy && { remedy: known.remedy }) };
}

/** A test that breaks is a failed row, and the others still run. */
export async function attempt(name: string, test: () => Promise<Finding | Finding[]>): Promise<Finding[]> {
  try {
    return [await test()].flat();
  } catch (error) {
    return [failureOf(name, error)];
  }
}

/** Whether the first version number in this text is at least that one. */
export function isAtLeast(version: string, major: number, minor: number): boolean {
  const [, foundMajor, foundMinor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  return Number(foundMajor) > major || (Number(foundMajor) === major && Number(foundMinor) >= minor);
}
