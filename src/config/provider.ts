import * as z from "zod";
import { ENGINE_HOST, isLoopback, readHost } from "../egress/host.js";
import { APIS } from "../providers/apis.js";
import { PROVIDERS } from "../providers/registry.js";
import type { ModelUser } from "../wire/agent-spec.js";
import { type CustomProvider, commonApiSchema, type ProviderChoice } from "../wire/endpoint.js";

/** A problem never quotes the URL, which may hold a login. */
function urlProblem(url: URL | null): string | undefined {
  if (!url || !/^https?:$/.test(url.protocol)) return "expected a URL such as http://localhost:11434/v1";
  if (url.username || url.password || url.search || url.hash) {
    return "expected a URL without a login or a query. Name the key's variable in keyFrom";
  }
  if (!/^[\w/.~@+=:-]*$/.test(url.pathname)) return "its path has a character that the proxy's rules cannot hold";
  if (isLoopback(url.hostname)) return undefined;
  return url.hostname.match(/^[*.]/) || "problem" in readHost(url.hostname) ? "that is not a host name" : undefined;
}

const urlSchema = z.string().transform((given, context) => {
  const url = URL.parse(given);
  const message = urlProblem(url);
  if (url && !message) return url;
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

const customSchema = z
  .strictObject({
    url: urlSchema,
    api: commonApiSchema,
    keyFrom: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, "expected the name of a variable, and not the key itself")
      .optional(),
  })
  .transform(({ url, api, keyFrom }, context): CustomProvider => {
    // Inside the sandbox, localhost is the sandbox itself.
    if (isLoopback(url.hostname)) url.hostname = ENGINE_HOST;
    if (keyFrom && url.protocol === "http:" && url.hostname !== ENGINE_HOST) {
      const message = "a key is sent over plain http only to this machine. Use https, or leave keyFrom out";
      context.addIssue({ code: "custom", path: ["keyFrom"], message });
    }
    return { url: url.origin + APIS[api].basePath(url.pathname.replace(/\/+$/, "")), api, keyFrom };
  });

export const providerSchema = z.union([z.enum(PROVIDERS.map(({ name }) => name)), customSchema]);

type Named = { provider?: ProviderChoice };
/** The places in a config that can name a provider. */
type Choices = { agent?: Named & { fallback?: Named }; review?: Named };

function customProvidersIn({ agent, review }: Choices): CustomProvider[] {
  return [agent?.provider, agent?.fallback?.provider, review?.provider].filter((choice) => typeof choice === "object");
}

/** A named provider needs no approval: it gets only its own key, and the user has set that for it. */
export function providersToApprove(settings: Choices): string[] {
  return customProvidersIn(settings).map(({ url, api, keyFrom }) => {
    return `send your code and prompts to the model at ${url} (the ${api} API)${keyFrom ? `, with your $${keyFrom}` : ""}`;
  });
}

/** Whether an agent's provider needs no approval, or is one that these trusted settings describe. */
export function isVouchedFor(user: ModelUser, trusted: Choices): boolean {
  const approved = providersToApprove(trusted);
  return typeof user === "string" || providersToApprove({ agent: user }).every((line) => approved.includes(line));
}
