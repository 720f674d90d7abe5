import type { Notification } from "../../../run/notifications.js";
import type { NotifyFormat } from "../../../wire/webhooks.js";

export type Payload = { headers: Record<string, string>; body: string };

/** What each service wants, with nothing in the text left for it to take as a mention, markup or a header. */
export const FORMATS: Record<NotifyFormat, (notification: Notification, url: URL) => Payload> = {
  json: ({ occasion, title, text, facts }) => json({ v: 1, event: occasion, title, text, ...facts }),

  slack: ({ title, text }) =>
    json({ text: slackText(`${title}\n${text}`), mrkdwn: false, unfurl_links: false, unfurl_media: false }),

  ntfy: ({ occasion, title, text, needsUser }) => ({
    headers: {
      "content-type": "text/plain; charset=utf-8",
      title: /^[\w ./:()-]*$/.test(title) ? title : `=?UTF-8?B?${Buffer.from(title).toString("base64")}?=`,
      priority: needsUser ? "high" : occasion === "wait" ? "low" : "default",
    },
    body: text,
  }),

  // Telegram finds mentions, commands and links even in plain text, but not in a preformatted part.
  telegram: ({ title, text }, url) =>
    json({
      chat_id: url.searchParams.get("chat_id"),
      text: `${title}\n${text}`,
      entities: [{ type: "pre", offset: title.length + 1, length: text.length }],
      link_preview_options: { is_disabled: true },
    }),
};

function json(value: object): Payload {
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}

/** Slack's mentions and links stand in angle brackets. Other services that take its format also heed a bare `@all`. */
function slackText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("@", "@\u200b");
}
