import * as z from "zod";

export const NOTIFY_FORMATS = ["json", "slack", "ntfy", "telegram"] as const;
export type NotifyFormat = (typeof NOTIFY_FORMATS)[number];

export const OCCASIONS = ["start", "end", "blocked", "wait"] as const;
export type Occasion = (typeof OCCASIONS)[number];

/** In Proxy-Authorization, before the runner's token. It opens a tunnel to a webhook, and nothing else. */
export const NOTIFIER_SCHEME = "Notify";

const webhookSchema = z.object({
  /** What messages call it. All of the URL is a credential, for some services even its host. */
  label: z.string(),
  url: z.string(),
  format: z.enum(NOTIFY_FORMATS),
  on: z.array(z.enum(OCCASIONS)),
});
export type Webhook = z.infer<typeof webhookSchema>;

/** Whom the runner tells, and in whose name. It holds credentials: the runner keeps it in memory alone. */
export const notifySchema = z.object({ project: z.string(), sandbox: z.string(), webhooks: z.array(webhookSchema) });
export type Notify = z.infer<typeof notifySchema>;

/** The answer to a `notify` request: a warning for each webhook that cannot be reached. */
export const unreachableSchema = z.object({ warnings: z.array(z.string()) });

export function hostAndPort(url: URL): { host: string; port: number } {
  return { host: url.hostname, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}
