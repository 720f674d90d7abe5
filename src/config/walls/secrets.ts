import { grantOf } from "../../egress/policy.js";
import { credentialFrom, missing, PLACEHOLDER, type WallsContribution } from "./contribution.js";
import { type SecretsConfig, secretShape } from "./schema.js";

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
