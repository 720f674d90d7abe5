import { readFileSync } from "node:fs";
import * as z from "zod";
import { messageOf, UsageError } from "../../base/errors.js";
import { portableEntrySchema } from "../../config/walls/notify.js";
import { egressPolicySchema } from "../../egress/policy.js";
import { credentialTestSchema } from "../../wire/credential-test.js";
import { agentEnvironmentSchema, runSpecSchema } from "../../wire/spec.js";

/** Where the control container finds the folder that `sandbox compose` wrote. */
export const FOLDER = "/etc/compose";

/** What `sandbox compose` settles. It holds no credential, and no carried file or backlog: only their names. */
export const composePlanSchema = z.object({
  v: z.literal(1),
  /** The variables whose markers stand in the policy's credentials, and those that hold a webhook's URL. */
  secrets: z.array(z.string()),
  policy: egressPolicySchema,
  proofs: z.array(credentialTestSchema),
  notify: z.object({ project: z.string(), entries: z.array(portableEntrySchema) }).optional(),
  surroundings: agentEnvironmentSchema,
  carry: z.array(z.string()),
  spec: runSpecSchema.pick({ steps: true, setup: true, work: true }),
});
export type ComposePlan = z.infer<typeof composePlanSchema>;

export function readComposePlan(): ComposePlan {
  try {
    return composePlanSchema.parse(JSON.parse(readFileSync(`${FOLDER}/plan.json`, "utf8")));
  } catch (cause) {
    const remedy = "Write it again with: sandbox compose DIR";
    throw new UsageError("cannot read plan.json", { cause, detail: messageOf(cause), remedy });
  }
}
