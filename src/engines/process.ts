import { text } from "node:stream/consumers";
import type { Process } from "./engine.js";

export type ExecResult = { code: number; stdout: string; stderr: string };

/** For one of our own commands, whose output is small. Unlike its arguments, its input shows in no log of the engine. */
export async function runToEnd(exec: Process, input?: Buffer | string): Promise<ExecResult> {
  exec.stdin.end(input);
  const [stdout, stderr] = await Promise.all([text(exec.stdout), text(exec.stderr)]);
  return { code: await exec.exitCode(), stdout, stderr };
}
