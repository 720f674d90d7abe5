import { SandboxError } from "../../base/errors.js";
import { duration } from "../../base/format.js";
import type { RunEvent } from "../../run/events.js";
import type { BranchAnswer, BranchRequest } from "../../wire/branch-request.js";
import type { BasicSandbox } from "../sandbox/sandbox.js";
import { awaitAnswer } from "./answer.js";

/** How long a job that has answered may take to end. */
const ENDING_MS = 120_000;

export type Waiting = {
  onEvent(event: RunEvent): unknown;
  /** How long a run may take to begin with the request, in milliseconds. Its checks have their own time limits. */
  patience: number;
  signal: AbortSignal | undefined;
};

/** Nothing has come of the request, and nothing will. */
export class Withdrawn extends SandboxError {}

/** Waits for the answer. On the signal, or if its turn does not come, it withdraws the request unless that is too late. */
export async function answerOrWithdraw(
  sandbox: BasicSandbox,
  run: number,
  request: BranchRequest,
  { onEvent, patience, signal }: Waiting,
): Promise<BranchAnswer> {
  const { name } = sandbox;
  const late = new AbortController();
  const timer = run > 0 ? setTimeout(() => late.abort(), patience) : undefined;
  const givingUp = AbortSignal.any(signal ? [signal, late.signal] : [late.signal]);
  let reason = "it is busy with other checks";
  const onWait = (why: string) => {
    reason = why;
    sandbox.inform(`  ${why}`);
  };
  try {
    const onStart = () => clearTimeout(timer);
    return await awaitAnswer(sandbox, run, request, { onEvent, onWait, onStart, signal: givingUp });
  } catch (error) {
    if (!givingUp.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
  const { isWithdrawn } = await (await sandbox.runner()).ask("withdraw", { id: request.id });
  if (!isWithdrawn) return awaitAnswer(sandbox, run, request, { signal: AbortSignal.timeout(ENDING_MS) });
  if (signal?.aborted) throw new Withdrawn("the request was withdrawn");
  throw new Withdrawn(`the run in ${name} has not got to the request in ${duration(patience)}: ${reason}`, {
    remedy: "The request is withdrawn, and nothing has changed. Try again later, or give it longer with --wait.",
  });
}
