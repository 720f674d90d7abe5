import * as z from "zod";
import { HOST_PATTERN } from "./host.js";
import { formatRule, METHODS, type Rule } from "./rule.js";

// These schemas are the last gate before Squid's config: nothing that passes them can end a line or open a quote.

const host = z.string().regex(HOST_PATTERN);
const port = z.int().min(1).max(65535);

export const headerNameSchema = z.string().regex(/^[A-Za-z][A-Za-z0-9_-]{0,63}$/, "expected a header's name");

/** Squid expands `${…}` anywhere in its config, and cuts a quoted word at 2,048 characters. */
export const headerValueSchema = z
  .string()
  .regex(/^[ -~]+$/, "it has a line break, or another character that no header can carry")
  .refine((value) => !value.includes("${"), "it has the characters ${, which the proxy cannot carry")
  .refine((value) => value.replace(/[%"\\]/g, "..").length <= 2000, "it is longer than 2,000 characters");

const grantSchema = z.strictObject({
  scheme: z.enum(["https", "http"]),
  host,
  port,
  /** Patterns for proxy/bin/match-path. */
  paths: z
    .array(z.string().regex(/^\/[\w/*.~@+=:,%#?-]*$/))
    .min(1)
    .optional(),
  methods: z.array(z.enum(METHODS)).min(1).optional(),
  private: z.boolean(),
  inspect: z.boolean(),
  credential: z
    .strictObject({
      header: headerNameSchema,
      value: headerValueSchema,
      /** It is added only to a request that has this header already, with a placeholder. */
      replacesOnly: z.boolean().optional(),
    })
    .optional(),
  runnerOnly: z.boolean().optional(),
  /** The request is a git push, and gets its credential only if it creates or moves this ref and no other. */
  onlyRef: z
    .string()
    .regex(/^refs\/heads\/[\w/-]+$/)
    .optional(),
});

const parentSchema = z.strictObject({
  host,
  port,
  tls: z.boolean(),
  login: z.strictObject({ user: z.string(), password: z.string() }).optional(),
  /** Domains, each with all below it, that are reached without the parent. */
  directDomains: z.array(host),
  directRanges: z.array(z.string().regex(/^[\d.]+\/\d+$/)),
});

export const egressPolicySchema = z.strictObject({
  grants: z.array(grantSchema),
  /** Rules that `network.inspect` names: they allow nothing, and have the hosts that they cover inspected. */
  inspect: z.union([z.literal("all"), z.array(host)]),
  parent: parentSchema.optional(),
  /** Where the runner alone may open a tunnel, to post notifications. */
  webhooks: z.array(z.strictObject({ host, port })).optional(),
  /** Further CAs by which origins are verified, as PEM. */
  cas: z.array(z.string()),
});

/** A rule as the proxy enforces it: with several paths, and perhaps a credential to add. */
export type Grant = z.infer<typeof grantSchema>;
export type Credential = NonNullable<Grant["credential"]>;
/** A company's proxy, through which ours goes. */
export type Parent = z.infer<typeof parentSchema>;
/** All that the proxy enforces. It holds the real credentials: never print it, and store it only in the proxy's memory. */
export type EgressPolicy = z.infer<typeof egressPolicySchema>;

export function grantOf({ path, ...rule }: Rule, credential?: Credential): Grant {
  return { ...rule, ...(path && { paths: [path] }), ...(credential && { credential }) };
}

/** A line for each path of the grant, without its credential's value. */
export function describeGrant(grant: Grant): string[] {
  const notes = [
    grant.credential && "with a credential",
    grant.runnerOnly && "for the runner only",
    grant.onlyRef && `to ${grant.onlyRef} only`,
  ].filter(Boolean);
  const suffix = notes.length > 0 ? ` (${notes.join(", ")})` : "";
  return (grant.paths ?? [""]).map((path) => formatRule({ ...grant, path: path.replaceAll("#", "N") }) + suffix);
}
