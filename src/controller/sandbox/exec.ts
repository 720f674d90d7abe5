import { SandboxError } from "../../base/errors.js";
import type { Process, Terminal } from "../../engines/engine.js";
import type { Sandbox } from "./sandbox.js";

/** Starts a command as the agent would: with its user, its folder and its environment. */
export async function enter(
  { engine, identity, name }: Sandbox,
  argv: string[],
  terminal?: Terminal,
): Promise<Process> {
  const started = await engine.exec(identity, argv, terminal);
  if (started) return started;
  throw new SandboxError(`${name} is stopped`, { remedy: `Start it with no run: sandbox up ${name} --no-loop` });
}
