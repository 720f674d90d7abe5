import * as z from "zod";
import { portableEntrySchema } from "../../config/walls/notify.js";
import { type Credential, egressPolicySchema } from "../../egress/policy.js";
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

// A plan for Compose is made with a marker in place of each credential, which the control container fills in.

export function markerOf(variable: string): string {
  return `<${variable}>`;
}

export function hasMarker({ value }: Credential, variable: string): boolean {
  return (basicText(value) ?? value).includes(markerOf(variable));
}

export function fillMarker(credential: Credential, variable: string, secret: string): string {
  const fill = (text: string) => text.split(markerOf(variable)).join(secret);
  const basic = basicText(credential.value);
  return basic === undefined ? fill(credential.value) : `Basic ${Buffer.from(fill(basic)).toString("base64")}`;
}

function basicText(value: string): string | undefined {
  const [, encoded] = /^Basic ([A-Za-z0-9+/=]+)$/.exec(value) ?? [];
  return encoded === undefined ? undefined : Buffer.from(encoded, "base64").toString();
}
