import { SandboxError } from "../../base/errors.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { type Exec, startExec, type TerminalSize } from "../../engines/docker/client/exec.js";
import { ENTER, WORKSPACE } from "../../wire/paths.js";
import type { Sandbox } from "./sandbox.js";

export type Terminal = TerminalSize & { type: string };

/** Starts a command as the agent would: its user, its folder and its environment. */
export async function enter(sandbox: Sandbox, argv: string[], terminal?: Terminal): Promise<Exec> {
  const { name } = sandbox.identity;
  const agent = await findAgent(sandbox);
  if (!agent?.running) {
    throw new SandboxError(`${name} is stopped`, { remedy: `Start it with no run: sandbox up ${name} --no-loop` });
  }
  return startExec(sandbox.engine, agent.id, {
    argv: [ENTER, ...argv],
    env: terminal && { TERM: terminal.type },
    user: "agent",
    cwd: WORKSPACE,
    tty: terminal !== undefined,
    size: terminal,
  });
}
