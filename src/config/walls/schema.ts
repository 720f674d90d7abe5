import * as z from "zod";
import type { GitHubAccess } from "../../egress/github.js";
import { isWildcard } from "../../egress/host.js";
import { headerNameSchema } from "../../egress/policy.js";
import { formatRule, ruleSchema } from "../../egress/rule.js";
import { listOf } from "../values.js";

const hostSchema = ruleSchema
  .refine((rule) => formatRule({ ...rule, private: false }) === rule.host, "expected only a host, or *.host")
  .transform((rule) => rule.host);

export const networkSchema = z.strictObject({
  allow: listOf(ruleSchema).optional(),
  /** `false` leaves out the package hosts that the template brings. */
  defaults: z.boolean().optional(),
  /** Leaves out some of them. */
  remove: listOf(hostSchema).optional(),
  /** Hosts whose requests the proxy reads although no rule needs it to; `true` for all. */
  inspect: z.union([z.boolean(), z.array(hostSchema)]).optional(),
  ca: z
    .union([z.string().min(1), z.array(z.string().min(1))])
    .transform((paths) => [paths].flat())
    .optional(),
  uplink: z
    .string()
    .regex(/^[a-zA-Z0-9][\w.-]*$/, "expected the name of a Docker network")
    .refine((name) => name !== "host" && name !== "none", "the proxy needs a bridge network, not host or none")
    .optional(),
});

const template = z.string().regex(/^[ -~]*\{\}[ -~]*$/, "expected one line with {} where the secret goes");

const secretSchema = z
  .strictObject({
    /** Any rule for one HTTPS host, so the secret can be kept to some paths and methods. */
    host: ruleSchema
      .refine((rule) => rule.scheme === "https", "a secret is never sent over plain http")
      .refine((rule) => !isWildcard(rule.host), "a secret is for one host, not a wildcard"),
    header: headerNameSchema
      .refine((name) => !/^(host|connection|content-length|transfer-encoding|upgrade)$/i.test(name), {
        error: "that header cannot carry a secret",
      })
      .optional(),
    value: template.optional(),
    /** For Basic authentication, what is encoded: `name:{}`. */
    basic: template.optional(),
  })
  .refine(({ value, basic }) => !(value && basic), "give value or basic, not both");

export const secretsSchema = z.record(z.string().regex(/^[A-Za-z_]\w*$/, "expected a variable's name"), secretSchema);

export type NetworkConfig = z.infer<typeof networkSchema>;
export type SecretsConfig = z.infer<typeof secretsSchema>;
export type { GitHubAccess };

/** The header that carries a secret, with `{}` in its place. */
export function secretShape({ header = "Authorization", value, basic }: SecretsConfig[string]) {
  const usual = header.toLowerCase() === "authorization" ? "Bearer {}" : "{}";
  return { header, template: basic ?? value ?? usual, isBasic: basic !== undefined };
}

const GITHUB_REACH: Record<Exclude<GitHubAccess, "none">, string> = {
  read: "fetch the repository and read its issues",
  issues: "fetch the repository, and read, comment on, label and close its issues",
  push: "fetch and push to the repository, and read, comment on, label and close its issues",
  full: "push to the repository and use the whole API, for every repository that the token reaches",
};

type WallsConfig = { network?: NetworkConfig; secrets?: SecretsConfig; github?: { access?: GitHubAccess } };

/** A line for each thing that needs the user's approval. What only narrows the walls needs none. */
export function wallsToApprove({ network = {}, secrets = {}, github = {} }: WallsConfig): string[] {
  const lines = [
    ...(network.allow ?? []).map((rule) => `allow ${formatRule(rule)}`),
    ...(network.ca ?? []).map((path) => `trust the certificates in ${JSON.stringify(path)}`),
    network.uplink && `connect the proxy to the Docker network ${network.uplink}`,
    ...Object.entries(secrets).map(([name, secret]) => {
      const { header, template, isBasic } = secretShape(secret);
      return `send your $${name} to ${formatRule(secret.host)}, as ${header}: ${isBasic ? `Basic base64(${template})` : template}`;
    }),
    github.access && github.access !== "none" && `let the agent ${GITHUB_REACH[github.access]}, with your GitHub token`,
  ];
  return [...new Set(lines.filter((line) => typeof line === "string"))];
}
