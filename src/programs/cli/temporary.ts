import type { Command } from "commander";
import { UsageError } from "../../base/errors.js";
import type { TemporaryCall } from "../../controller/api/project.js";
import { eventView } from "../../views/events.js";
import { approver, targetOf } from "./command.js";
import { cleaningUp } from "./interrupt.js";
import { showProgress, tell } from "./terminal.js";

/** How a command with a temporary sandbox asks, shows its progress and takes Ctrl-C. `doing` announces the job. */
export function temporaryCall(command: Command, doing: string): Omit<TemporaryCall, "flags"> {
  const target = targetOf(command);
  if (target.name) throw new UsageError(`${command.name()} takes no --name: it makes a sandbox of its own`);
  const view = eventView(`the ${command.name()}`);
  return {
    ...target,
    approve: approver(command.opts<{ trust?: boolean }>().trust),
    onEvent(event) {
      // The agents answer in JSON, several at once, and a rule cannot be added to a temporary sandbox.
      if (event.type !== "agent.text")
        tell(view(event.type === "proxy.denied" ? { ...event, rule: undefined } : event));
    },
    interruptible(work) {
      showProgress({ type: "info", text: `${doing}, in a temporary sandbox` });
      return cleaningUp("Removing the sandbox")(work);
    },
  };
}
