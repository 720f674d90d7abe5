import { UsageError } from "../../base/errors.js";
import { line } from "../../views/line.js";
import { canAsk, confirm } from "./confirm.js";
import { tell } from "./output.js";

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
