import type { AgentEnd } from "../wire/agent.js";
import type { AgentExit } from "./adapter.js";
import { reason } from "./summary.js";

/** The shell's statuses for a program that cannot be run, and for one that is not there. */
const CANNOT_START = [126, 127];
const STDERR_TAIL = 400;

/** Classifies a program that gave no answer by its exit status. */
export function endWithoutAnswer(program: string, { code, signal, stderr }: AgentExit): AgentEnd {
  const said = reason(stderr.trimEnd().slice(-STDERR_TAIL));
  const why = (what: string) => `${program} ${what}${said && `: ${said}`}`;
  if (code === null || signal) return { how: "crashed", why: why(`was killed by ${signal ?? "a signal"}`) };
  if (CANNOT_START.includes(code)) return { how: "misconfigured", why: why("could not be started") };
  return { how: "crashed", why: why(code === 0 ? "exited without an answer" : `exited with status ${code}`) };
}
