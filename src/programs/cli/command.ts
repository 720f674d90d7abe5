import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../../base/errors.js";
import type { Context, Sandbox } from "../../controller/sandbox/sandbox.js";
import { showProgress } from "./progress.js";

// What the command files share. Each loads its heavy modules inside its action, so that --help and typos are quick.

/** The exit status of a command that Ctrl-C has ended. */
export const INTERRUPTED = 130;

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((text) => `  ${text}`).join("\n")}`;
}

export function here(): Context {
  return { cwd: process.cwd(), env: process.env, emit: showProgress };
}

/** The name from the argument or from --name. */
export function nameOf(command: Command, argument?: string): string | undefined {
  const { name } = command.optsWithGlobals<{ name?: string }>();
  if (name !== undefined && argument !== undefined && name !== argument) {
    throw new UsageError(`two sandboxes are named: ${argument} and ${name}`, { remedy: "Name one." });
  }
  return argument ?? name;
}

/** The sandbox that a command means: the named one, or the only one. */
export async function chosenSandbox(command: Command, argument?: string): Promise<Sandbox> {
  const name = nameOf(command, argument);
  const { findSandbox } = await import("../../controller/sandbox/find.js");
  return findSandbox(here(), name);
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

export function someText(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("It must not be empty.");
}
