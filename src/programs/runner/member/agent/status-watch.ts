import type { StreamStatus } from "../../../../agents/adapter.js";
import type { Limits } from "../../../../wire/spec.js";
import type { Log } from "../context.js";

const PAYING = "the subscription's limit is reached, and you now pay for extra usage, as limits.extraUsage allows";
const NOT_PAYING =
  "the subscription's limit is reached, and your account charges for extra usage, so the run waits for the reset. " +
  "To pay instead, set `limits: { extraUsage: true }`";
/** A stream that names ever new models must not fill the journal. */
const MAX_MODELS = 8;

/** Returns a function that puts what is new in one call's status into the journal. */
export function statusWatch(log: Log, call: number, limits: Limits): (status: StreamStatus) => void {
  const models = new Set<string | undefined>();
  let hasWarned = false;
  return ({ answering, extraUsage }) => {
    if (answering && !models.has(answering.model) && models.size < MAX_MODELS) {
      models.add(answering.model);
      log.append({ type: "agent.answering", call, ...answering });
    }
    if (extraUsage && !hasWarned) {
      hasWarned = true;
      log.notice("warning", limits.extraUsage ? PAYING : NOT_PAYING);
    }
  };
}
