import { Option } from "commander";
import type { Asking } from "../../controller/api/shipping.js";
import { approver } from "./command.js";
import { cleaningUp, sayOnInterrupt } from "./interrupt.js";
import { tell } from "./terminal.js";

export type AskingOptions = { trust?: boolean; wait?: string };

export function waitOption(): Option {
  return new Option("--wait <time>", "how long a busy run may take to get to the checks (default: 30m)");
}

/** For a command that has a sandbox run its checks. They go to stderr, so that stdout holds only the result. */
export async function askingWith({ trust, wait }: AskingOptions): Promise<(name: string) => Asking> {
  const { eventView } = await import("../../views/events.js");
  return (name) => {
    const view = eventView(name);
    const interruptible = cleaningUp("Withdrawing the request");
    return { approve: approver(trust), onEvent: (event) => tell(view(event)), wait, interruptible };
  };
}

/** The same for a command that does nothing but ask, so that a Ctrl-C before its request has changed nothing. */
export async function onlyAskingWith(options: AskingOptions): Promise<(name: string) => Asking> {
  const stopSaying = sayOnInterrupt("Nothing has changed.");
  const askingOf = await askingWith(options);
  return (name) => {
    const asking = askingOf(name);
    return { ...asking, interruptible: (work) => asking.interruptible(work).finally(stopSaying) };
  };
}
