import { inspect } from "node:util";
import { CommanderError } from "commander";
import { messageOf, SandboxError, UsageError } from "../../base/errors.js";
import { block, line } from "../../views/line.js";
import { tell } from "./terminal.js";

/** A fault can meet any call to the engine, and then comes in the engine's own words, or in Node's. */
const FAULTS: [RegExp, string][] = [
  [/no space left on device/i, "The disk is full. Make room (see: docker system df), then run the command again."],
  [
    /^(socket hang up|aborted|(read|write) (ECONNRESET|EPIPE)|connect (ECONNREFUSED|ENOENT) \/.*)$/,
    "Docker stopped answering. No work is lost: once it is back, run the command again.",
  ],
  [
    /^\(HTTP code \d+\).*(is not running|stopped (container|state)|container that has stopped)/is,
    "A container stopped while this command used it. No work is lost: run the command again.",
  ],
];

/** Says what happened, why and what to do. Gives the exit status. */
export function showFailure(error: unknown, debug: boolean): number {
  // Commander has already said what is wrong.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const [first, ...rest] = messageOf(error).trim().split("\n");
  const isKnown = error instanceof SandboxError;
  tell([
    line(`error: ${first}`, "bad"),
    ...block(rest.join("\n"), "  "),
    ...(isKnown ? [...block(error.detail, "  "), ...block(error.remedy, "  ")] : []),
    ...(debug ? block(stacksOf(error), "", "quiet") : isKnown ? [] : [line(`  ${hintAt(error)}`)]),
  ]);
  return error instanceof UsageError ? 2 : 1;
}

function hintAt(error: unknown): string {
  return FAULTS.find(([sign]) => sign.test(messageOf(error)))?.[1] ?? "For the stack trace, add --debug.";
}

/** Stacks alone: an error's other fields may hold a request, or a process's environment, with a credential in it. */
function stacksOf(error: unknown): string {
  if (!(error instanceof Error)) return inspect(error);
  return `${error.stack}${error.cause === undefined ? "" : `\ncaused by ${stacksOf(error.cause)}`}`;
}
