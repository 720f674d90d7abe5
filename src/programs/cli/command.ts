import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../../base/errors.js";
import type { Target } from "../../controller/api/results.js";
import { line } from "../../views/line.js";
import { canAsk, confirm, showProgress, tell } from "./terminal.js";

// What the command files share. Each loads its heavy modules inside its action, so that --help and typos are quick.

/** The exit status of a command that Ctrl-C has ended. */
export const INTERRUPTED = 130;

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((text) => `  ${text}`).join("\n")}`;
}

/** Where the command was given, and the sandbox that its argument or --name names. */
export function targetOf(command: Command, argument?: string): Target {
  const { name } = command.optsWithGlobals<{ name?: string }>();
  if (name !== undefined && argument !== undefined && name !== argument) {
    throw new UsageError(`two sandboxes are named: ${argument} and ${name}`, { remedy: "Name one." });
  }
  return { cwd: process.cwd(), env: process.env, emit: showProgress, name: argument ?? name };
}

export function onRedOption(): Option {
  const help = "if a check is red before any change (default: stop, on a terminal)";
  return new Option("--on-red <action>", help).choices(["stop", "continue"]);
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

const HEADING = "sandbox.yaml reaches past the walls in ways that you have not approved";

/** Shows what sandbox.yaml asks for, and asks the user unless --trust has answered. */
export function approver(trust: boolean | undefined): (lines: string[]) => Promise<boolean> {
  return async (lines) => {
    if (!trust && !canAsk()) {
      throw new UsageError(HEADING, {
        detail: lines.map((text) => `  ${text.replaceAll("\n", " ")}`).join("\n"),
        remedy: "Approve them in a terminal, or add --trust.",
      });
    }
    const heading = trust ? line("approved by --trust:") : line(`${HEADING}:`, "warning");
    tell([heading, ...lines.map((text) => line(`  ${text}`))]);
    return trust || confirm("Approve them for this repository?");
  };
}
