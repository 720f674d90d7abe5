import type { Command } from "commander";
import { UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import type { SandboxWork, Target } from "../../controller/api/results.js";
import { fetchedLines } from "../../views/fetched.js";
import { line } from "../../views/line.js";
import { targetOf } from "./command.js";
import { showFailure } from "./failure.js";
import { print, tell } from "./terminal.js";

type Action = {
  act(target: Target): Promise<SandboxWork>;
  /** What to say of a sandbox on which it has worked. */
  done(name: string): string;
  /** What the sandboxes on which it has failed are listed under. */
  failed: string;
};

/** Runs a command that takes no name, one, several or --all, and shows each sandbox's result as it comes. */
export async function onNamed(command: Command, names: string[], { act, done, failed }: Action): Promise<void> {
  const { all, debug = false } = command.optsWithGlobals<{ all?: boolean; debug?: boolean }>();
  const [target = targetOf(command)] = names.map((name) => targetOf(command, name));
  const show = ({ name, work }: Partial<SandboxWork> & { name: string }) =>
    print([...fetchedLines(name, work), line(done(name))]);
  if (all && target.name !== undefined)
    throw new UsageError("--all takes no NAME", { remedy: "Give one or the other." });
  if (!all && names.length <= 1) return show(await act(target));

  const { onEach } = await import("../../controller/api/sandbox.js");
  const statuses = new Map<string, number>();
  for await (const outcome of onEach(target, all ? "all" : names, act)) {
    if (!outcome.error) await show(outcome);
    statuses.set(outcome.name, outcome.error ? showFailure(outcome.error, debug) : 0);
  }
  if (statuses.size === 0) return print([line("This repository has no sandbox.")]);
  const failures = new Map([...statuses].filter(([, status]) => status !== 0));
  if (failures.size === 0) return;
  tell([line(`${failed}: ${list([...failures.keys()], failures.size)}`, "bad")]);
  process.exitCode = Math.min(...failures.values());
}
