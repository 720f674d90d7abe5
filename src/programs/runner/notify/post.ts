import { once } from "node:events";
import { request } from "node:http";
import { isIP, type Socket } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { connect, rootCertificates } from "node:tls";
import { duration } from "../../../base/format.js";
import type { Notification } from "../../../run/notifications.js";
import { hostAndPort, NOTIFIER_SCHEME, type NotifyFormat } from "../../../wire/webhooks.js";

/** How to reach the webhooks. `ca` is trusted in addition to the usual root certificates. */
export type Route = { proxy: { host: string; port: number }; runnerToken: string; ca: string };

/** `why` is made of our own words and of codes, since an error's message or an answer's body may quote the URL. */
export type Failure = { why: string; isTransient: boolean };

const PROXY_ERRORS: Record<string, string> = {
  ERR_DNS_FAIL: "its host's name is unknown",
  ERR_CONNECT_FAIL: "its host does not accept connections",
};

/** Posts once, and follows no redirect. With no payload, only connects. */
export async function post(
  route: Route,
  url: URL,
  deadlineMs: number,
  payload?: Payload,
): Promise<Failure | undefined> {
  const signal = AbortSignal.timeout(deadlineMs);
  let socket: Socket | undefined;
  let stage: "proxy" | "tls" | "answer" = "proxy";
  try {
    const { host, port } = hostAndPort(url);
    // Through a tunnel, for plain HTTP too, so that the proxy never sees the path.
    const headers = { host: `${host}:${port}`, "proxy-authorization": `${NOTIFIER_SCHEME} ${route.runnerToken}` };
    const asking = request({ ...route.proxy, method: "CONNECT", path: headers.host, headers, signal, agent: false });
    const [answer, tunnel] = await once(asking.end(), "connect");
    socket = destroyOnError(tunnel);
    if (answer.statusCode !== 200) {
      const [name = ""] = String(answer.headers["x-squid-error"]).split(" ");
      return { why: PROXY_ERRORS[name] ?? `the proxy cannot reach it (HTTP ${answer.statusCode})`, isTransient: true };
    }
    if (url.protocol === "https:") {
      stage = "tls";
      const ca = [...rootCertificates, route.ca];
      socket = destroyOnError(connect({ socket, host, servername: isIP(host) ? "" : host, ca }));
      await once(socket, "secureConnect", { signal });
    }
    stage = "answer";
    return payload && failureForStatus(await exchange(socket, url, payload, signal));
  } catch (error) {
    // What was sent and not answered may have arrived, and is not sent twice.
    if (signal.aborted) return { why: `no answer came in ${duration(deadlineMs)}`, isTransient: stage !== "answer" };
    const code = error instanceof Error && "code" in error ? String(error.code) : "no code";
    if (stage === "proxy") return { why: `the proxy is down (${code})`, isTransient: true };
    if (/CERT|SIGNATURE/.test(code)) {
      return {
        why: `its certificate is not trusted (${code}); a CA of your own goes in network.ca`,
        isTransient: false,
      };
    }
    return { why: `the connection failed (${code})`, isTransient: true };
  } finally {
    socket?.destroy();
  }
}

/** An error between two steps, or after the last, must not end the runner. The next step finds the socket closed. */
function destroyOnError(socket: Socket): Socket {
  return socket.on("error", () => socket.destroy());
}

async function exchange(socket: Socket, url: URL, { headers, body }: Payload, signal: AbortSignal): Promise<number> {
  const sending = request({
    createConnection: () => socket,
    method: "POST",
    path: url.pathname + url.search,
    headers: { ...headers, host: url.host, "user-agent": "sandbox", "content-length": Buffer.byteLength(body) },
    auth: url.username || url.password ? `${percentDecode(url.username)}:${percentDecode(url.password)}` : undefined,
    signal,
  });
  sending.on("error", () => socket.destroy());
  const [response] = await once(sending.end(body), "response");
  return response.statusCode;
}

function failureForStatus(status: number): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const isTransient = status >= 500 || status === 408 || status === 429;
  const hint = status < 400 ? ", a redirect, which is not followed" : "; check the URL and `format`";
  return { why: `it answered HTTP ${status}${isTransient ? "" : hint}`, isTransient };
}

type Payload = { headers: Record<string, string>; body: string };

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
