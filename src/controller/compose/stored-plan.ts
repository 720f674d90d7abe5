import * as z from "zod";
import { portableEntrySchema } from "../../config/walls/notify.js";
import { egressPolicySchema } from "../../egress/policy.js";
import { credentialTestSchema } from "../../wire/credential-test.js";
import { agentEnvironmentSchema, runSpecSchema } from "../../wire/spec.js";

/** The plan.json of a Compose project. It holds no credential, and no carried file or backlog: only their names. */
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
