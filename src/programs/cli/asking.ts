import type { Asking } from "../../controller/api/shipping.js";
import { approver } from "./command.js";
import { cleaningUp } from "./interrupt.js";
import { tell } from "./terminal.js";

/** For a command that has a sandbox run its checks. They go to stderr, so that stdout holds only the result. */
export async function askingWith(trust: boolean | undefined): Promise<(name: string) => Asking> {
  const { eventView } = await import("../../views/events.js");
  return (name) => {
    const view = eventView(name);
    const interruptible = cleaningUp(`Stopping ${name} again`);
    return { approve: approver(trust), onEvent: (event) => tell(view(event)), interruptible };
  };
}
