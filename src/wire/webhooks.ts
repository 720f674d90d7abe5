import * as z from "zod";

export const NOTIFY_FORMATS = ["json", "slack", "ntfy", "telegram"] as const;
export type NotifyFormat = (typeof NOTIFY_FORMATS)[number];

export const OCCASIONS = ["start", "end", "blocked", "wait"] as const;
export type Occasion = (typeof OCCASIONS)[number];

/** The Proxy-Authorization scheme with which the runner's token opens a tunnel to a webhook, and to nothing else. */
export const NOTIFIER_SCHEME = "Notify";

const webhookSchema = z.object({
  /** The name to show in messages. The whole URL is a credential, and for some services even its host is. */
  label: z.string(),
  url: z.string(),
  format: z.enum(NOTIFY_FORMATS),
  on: z.array(z.enum(OCCASIONS)),
});
export type Webhook = z.infer<typeof webhookSchema>;

/** The webhooks, and the names to send them. It holds credentials, so the runner keeps it only in memory. */
export const notifySchema = z.object({ project: z.string(), sandbox: z.string(), webhooks: z.array(webhookSchema) });
export type Notify = z.infer<typeof notifySchema>;

/** The answer to a `notify` request: a warning for each webhook that cannot be reached. */
export const unreachableSchema = z.object({ warnings: z.array(z.string()) });

export function hostAndPort(url: URL): { host: string; port: number } {
  return { host: url.hostname, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}
