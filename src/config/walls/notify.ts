import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { ENGINE_HOST, HOST_PATTERN, isLoopback, isWildcard } from "../../egress/host.js";
import { NOTIFY_FORMATS, type NotifyFormat, OCCASIONS, type Webhook } from "../../wire/webhooks.js";
import { listOf } from "../values.js";
import { missing } from "./contribution.js";

// A webhook's URL is a credential, and may be typed in any of these places. So no message here quotes a value.

const MOST_URL_LENGTH = 4_000;
const ONE_SOURCE = "expected urlFrom: with the name of a variable that holds the URL";

const entrySchema = z.strictObject(
  {
    urlFrom: z
      .string(ONE_SOURCE)
      .regex(/^[A-Za-z_]\w*$/, "expected a variable's name, with no $. The URL itself goes into that variable")
      .optional(),
    url: z.string("expected a URL").optional(),
    format: z.enum(NOTIFY_FORMATS, `expected one of ${NOTIFY_FORMATS.join(", ")}`).optional(),
    on: listOf(z.enum(OCCASIONS, `expected one of ${OCCASIONS.join(", ")}`)).optional(),
  },
  { error: ({ code }) => (code === "invalid_type" ? ONE_SOURCE : undefined) },
);
export type NotifyEntry = z.infer<typeof entrySchema>;

/** An entry that may be written down anywhere. */
export const portableEntrySchema = entrySchema.omit({ url: true }).required({ urlFrom: true });

export function notifyListSchema(isUsersOwn: boolean) {
  return listOf(
    entrySchema
      .refine(({ url }) => isUsersOwn || url === undefined, {
        path: ["url"],
        error:
          "the agent can read this file, so it may only name a variable: urlFrom: NAME. " +
          "A literal url belongs in ~/.config/sandbox/config.yaml. If this one was ever committed, replace it",
      })
      .refine(({ url, urlFrom }) => url !== undefined || urlFrom !== undefined, ONE_SOURCE)
      .refine(({ url, urlFrom }) => url === undefined || urlFrom === undefined, "give url or urlFrom, not both"),
  );
}

export function webhooksToApprove(entries: NotifyEntry[] = []): string[] {
  return entries.flatMap(({ urlFrom }) =>
    urlFrom ? `post notifications, which quote tasks and the agent, to the URL in your $${urlFrom}` : [],
  );
}

/** Of several entries for one URL, the first counts. The user's own come first. */
export function resolveWebhooks(entries: NotifyEntry[], env: NodeJS.ProcessEnv, isNeeded: boolean) {
  const webhooks: Webhook[] = [];
  const notices: Progress[] = [];
  for (const [index, entry] of entries.entries()) {
    const label = entry.urlFrom ? `$${entry.urlFrom}` : `notify[${index}].url of your own config`;
    const given = (entry.urlFrom ? env[entry.urlFrom] : entry.url)?.trim();
    if (!given) {
      const remedy = "Give it the webhook's URL, or take it out of `notify:`.";
      notices.push(...(missing(isNeeded, `cannot notify: ${label} is not set`, remedy).notices ?? []));
      continue;
    }
    const webhook = webhookOf(entry, label, given);
    if (webhooks.some(({ url }) => url === webhook.url)) continue;
    webhooks.push(webhook);
    notices.push({
      type: "info",
      text: `notify: ${label}, as ${webhook.format}, on ${webhook.on.join(", ") || "nothing"}`,
    });
  }
  return { webhooks, notices };
}

function webhookOf({ format: chosen, on }: NotifyEntry, label: string, given: string): Webhook {
  const refuse = (why: string, remedy: string) => new UsageError(`cannot notify ${label}: ${why}`, { remedy });
  const url = /^https?:\/\/[^\s\p{Cc}]+$/iu.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  if (!url || url.port === "0" || given.length > MOST_URL_LENGTH) {
    throw refuse("it is not a URL", "Give one https:// or http:// address, with no space or quote around it.");
  }
  if (isLoopback(url.hostname)) {
    throw refuse("inside the sandbox, localhost is the sandbox", `Docker's own machine is ${ENGINE_HOST} there.`);
  }
  if (!HOST_PATTERN.test(url.hostname) || isWildcard(url.hostname)) {
    throw refuse("the proxy cannot take its host", "Give a host's name or an IPv4 address.");
  }
  const format = chosen ?? formatOf(url.hostname);
  const { pathname, searchParams: query } = url;
  if (format === "ntfy" && pathname === "/") throw refuse("it names no topic", "Write it as https://SERVER/TOPIC");
  const isPlainMessage = /\/sendMessage$/i.test(pathname) && !query.has("parse_mode") && !query.has("text");
  if (format === "telegram" && !(isPlainMessage && query.get("chat_id"))) {
    const remedy = "Write it as https://api.telegram.org/botTOKEN/sendMessage?chat_id=ID, with no text or parse_mode.";
    throw refuse("it is not the URL of a Telegram chat", remedy);
  }
  return { label, url: url.href, format, on: on ?? ["end", "blocked", "wait"] };
}

function formatOf(host: string): NotifyFormat {
  if (host === "hooks.slack.com") return "slack";
  if (host === "api.telegram.org") return "telegram";
  return host.split(".")[0] === "ntfy" ? "ntfy" : "json";
}
