import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { type Credential, type Grant, grantOf, headerValueSchema } from "../../egress/policy.js";
import type { CredentialTest } from "../../wire/credential-test.js";
import { PLACEHOLDER } from "../../wire/endpoint.js";
import { type SecretsConfig, secretShape } from "./schema.js";

export { PLACEHOLDER };

/** What one source (a model's API, GitHub, a secret, npm) adds to the walls. */
export type WallsContribution = {
  grants?: Grant[];
  env?: Record<string, string>;
  notices?: Progress[];
  credentialTests?: CredentialTest[];
};

/** Checks a header's value, and names the variable but never its content. */
export function credentialFrom(variable: string, header: string, value: string): Credential {
  const [issue] = headerValueSchema.safeParse(value).error?.issues ?? [];
  if (issue) throw new UsageError(`cannot use ${variable}: ${issue.message}`, { remedy: "Set it again, on one line." });
  return { header, value };
}

/** A run cannot start without its credential; a sandbox without a run can. */
export function missing(isNeeded: boolean, message: string, remedy: string): WallsContribution {
  if (isNeeded) throw new UsageError(message, { remedy });
  return { notices: [{ type: "warning", text: `${message}. ${remedy}` }] };
}

export function secretContributions(
  secrets: SecretsConfig,
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): WallsContribution[] {
  return Object.entries(secrets).map(([name, secret]) => {
    const real = env[name]?.trim();
    if (!real)
      return missing(needCredential, `the secret ${name} is not set`, "Export it, or take it out of `secrets:`.");
    const { header, template, isBasic } = secretShape(secret);
    const filled = template.split("{}").join(real);
    const value = isBasic ? `Basic ${Buffer.from(filled).toString("base64")}` : filled;
    return { grants: [grantOf(secret.host, credentialFrom(name, header, value))], env: { [name]: PLACEHOLDER } };
  });
}
