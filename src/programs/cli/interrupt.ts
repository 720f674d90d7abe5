import type { Interruptible } from "../../controller/api/results.js";
import { INTERRUPTED } from "./command.js";
import { showProgress } from "./terminal.js";

/** npm and npx pass the terminal's Ctrl-C on once more, and that echo is no second press. */
export const ECHO_MS = 50;

/** Ctrl-C has ended the command, which has cleaned up. */
export class Interrupted extends Error {}

let isCleaningUp = false;

/** Has Ctrl-C say this and leave, except while `cleaningUp` takes it. Call the result once the text stops being true. */
export function sayOnInterrupt(text: string): () => void {
  const leave = () => {
    if (isCleaningUp) return;
    showProgress({ type: "info", text });
    process.exit(INTERRUPTED);
  };
  process.on("SIGINT", leave);
  return () => process.off("SIGINT", leave);
}

/** While the work lasts, Ctrl-C asks it to end, so that it can clean up. A second Ctrl-C leaves at once. */
export function cleaningUp(what: string): Interruptible {
  return async (work) => {
    const stop = new AbortController();
    let pressedAt = Infinity;
    const onPress = () => {
      if (Date.now() - pressedAt >= ECHO_MS) process.exit(INTERRUPTED);
      if (stop.signal.aborted) return;
      pressedAt = Date.now();
      stop.abort();
      showProgress({ type: "info", text: `${what} first. Press Ctrl-C again to leave without that.` });
    };
    // A closing terminal may send this twice, and can show nothing more.
    const onHangUp = () => stop.abort();
    process.on("SIGINT", onPress).on("SIGTERM", onPress).on("SIGHUP", onHangUp);
    isCleaningUp = true;
    const [outcome] = await Promise.allSettled([work(stop.signal)]);
    isCleaningUp = false;
    process.off("SIGINT", onPress).off("SIGTERM", onPress).off("SIGHUP", onHangUp);
    if (stop.signal.aborted) throw new Interrupted();
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  };
}
