import { existsSync, readFileSync } from "node:fs";
import { messageOf, UsageError } from "../../base/errors.js";
import { credentialFrom } from "../../config/walls/contribution.js";
import { resolveWebhooks } from "../../config/walls/notify.js";
import { type ComposePlan, composePlanSchema, fillMarker, hasMarker } from "../../controller/compose/stored-plan.js";
import { type EgressPolicy, type Grant, grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import { hostAndPort, type Webhook } from "../../wire/webhooks.js";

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

/** The plan's routes with their real credentials, and the allowlist as it is now. */
export function readPolicy(): EgressPolicy {
  const plan = readComposePlan();
  const { policy, secrets } = plan;
  const filled = policy.grants.map((grant) => {
    const { credential } = grant;
    const variable = credential && secrets.find((name) => hasMarker(credential, name));
    if (!credential || !variable) return grant;
    const value = fillMarker(credential, variable, readSecret(variable));
    return { ...grant, credential: credentialFrom(variable, credential.header, value) };
  });
  const webhooks = readWebhooks(plan).map(({ url }) => hostAndPort(new URL(url)));
  return { ...policy, webhooks, grants: [...filled, ...parseAllowlist(readFileSync(`${FOLDER}/allowlist`, "utf8"))] };
}

export function readWebhooks({ notify }: ComposePlan): Webhook[] {
  const entries = notify?.entries ?? [];
  const urls = Object.fromEntries(entries.map(({ urlFrom }) => [urlFrom, readSecret(urlFrom)]));
  return resolveWebhooks(entries, urls, true).webhooks;
}

function readSecret(variable: string): string {
  const file = `/run/secrets/${variable}`;
  const secret = existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  if (secret) return secret;
  const remedy = "Give it in .env, then: docker compose up -d --force-recreate";
  throw new UsageError(`${variable} is not set`, { remedy });
}

function parseAllowlist(text: string): Grant[] {
  return text.split("\n").flatMap((line, index) => {
    const rule = line.replace(/(^|\s)#.*/s, "").trim();
    try {
      return rule ? grantOf(parseRule(rule)) : [];
    } catch (cause) {
      throw new UsageError(`allowlist, line ${index + 1}: ${messageOf(cause)}`, { cause });
    }
  });
}
