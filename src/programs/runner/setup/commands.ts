import { SandboxError } from "../../../base/errors.js";
import type { Context } from "../member/context.js";
import type { Input } from "../operations.js";
import { runCommand } from "../process/command.js";

const DEADLINE_MS = 60_000;

/** Makes sure that the agent's and the reviewer's commands can start. Setup may be what installs them. */
export async function requireCommands({ signal }: Context, { commands }: Input<"requireCommands">): Promise<void> {
  const holds = async (test: string, word: string) =>
    (await runCommand({ argv: ["bash", "-c", test, "bash", word], timeout: DEADLINE_MS, signal })).ok;

  for (const { key, program, script } of commands) {
    const missing = (word: string) =>
      new SandboxError(`${key}: ${word} is not in the sandbox after setup`, {
        remedy: "Correct the command, commit the file, or install it with `setup`, `packages` or a layer.",
      });
    if (!(await holds('command -v -- "$1"', program))) {
      if (!program.includes("/") || !(await holds('test -e "$1"', program))) throw missing(program);
      throw new SandboxError(`${key}: ${program} is not executable`, { remedy: "Give it the mode with chmod +x." });
    }
    if (script !== undefined && !(await holds('test -e "$1"', script))) throw missing(script);
  }
}
