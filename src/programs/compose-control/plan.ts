import { readFileSync } from "node:fs";
import { messageOf, UsageError } from "../../base/errors.js";
import { type ComposePlan, composePlanSchema } from "../../controller/compose/stored-plan.js";

/** Where the control container finds the folder that `sandbox compose` wrote. */
export const FOLDER = "/etc/compose";

export function readComposePlan(): ComposePlan {
  try {
    return composePlanSchema.parse(JSON.parse(readFileSync(`${FOLDER}/plan.json`, "utf8")));
  } catch (cause) {
    const remedy = "Write it again with: sandbox compose DIR";
    throw new UsageError("cannot read plan.json", { cause, detail: messageOf(cause), remedy });
  }
}
