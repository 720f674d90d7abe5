import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fill, Html, h } from "../../../report/page/html.js";
import type { LivePage } from "../../../report/page/live.js";
import { listenOnLoopback } from "../../loopback.js";
import { pageAsset } from "../build.js";

const REDRAW_MS = 250;

/** Another name is a foreign site's, which it has pointed at this machine. The port may differ, as with `ssh -L`. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * Serves the page, and a stream of its changes. Nothing that a request says changes anything. The token is in the URL
 * and in no cookie, because a cookie would also go to a forwarded port of the sandbox.
 */
export async function servePage(page: LivePage, port: number): Promise<{ url: string; close(): void }> {
  const [shell, script, ...sheets] = await Promise.all([
    pageAsset("live.html"),
    pageAsset("live.js"),
    pageAsset("report.css"),
    pageAsset("live.css"),
  ]);
  // A browser hashes the text that it has parsed, in which line ends are line feeds.
  const [code, style] = [withLineFeeds(script), withLineFeeds(sheets.join("\n"))];
  const headers = securityHeaders(code, style);
  const token = randomBytes(24).toString("base64url");

  const server = createServer((request, response) => {
    const answer = (status: number, type: string) =>
      response.writeHead(status, { ...headers, "content-type": `${type}; charset=utf-8` });
    const [path, query] = (request.url ?? "").split("?");
    const refusal = refusalOf(request, new URLSearchParams(query).get("token") ?? "", token);
    if (refusal) answer(refusal.status, "text/plain").end(`${refusal.why}\n`);
    else if (path === "/changes") void sendChanges(page, answer(200, "text/event-stream"));
    else if (path !== "/") answer(404, "text/plain").end("There is no such page.\n");
    else {
      const parts = {
        title: h("title", { id: "title" }, page.title()),
        style: h("style", new Html(style)),
        script: h("script", { type: "module" }, new Html(code)),
        body: new Html(page.body()),
      };
      answer(200, "text/html").end(fill(shell, parts));
    }
  });
  const remedy = "Give --port another number, or leave it out.";
  const listener = await listenOnLoopback(port, (socket) => server.emit("connection", socket), remedy);
  return { url: `http://localhost:${listener.port}/?token=${token}`, close: listener.close };
}

function withLineFeeds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function securityHeaders(script: string, style: string) {
  const only = (text: string) => `'sha256-${digest(text).toString("base64")}'`;
  const allowed = `default-src 'none'; script-src ${only(script)}; style-src ${only(style)}; connect-src 'self'`;
  return {
    allow: "GET",
    "cache-control": "no-store",
    "content-security-policy": `${allowed}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
  };
}

function refusalOf({ headers, method }: IncomingMessage, given: string, token: string) {
  if (!LOOPBACK_HOST.test(headers.host ?? "")) return { status: 403, why: "This page is served only as localhost." };
  if (!timingSafeEqual(digest(given), digest(token)))
    return { status: 403, why: "The token is missing or wrong. Open the URL that `sandbox report --serve` printed." };
  return method === "GET" ? undefined : { status: 405, why: "This page is read-only." };
}

/** Sends each part that differs from what this reader has. A slow reader skips ahead, so nothing piles up for it. */
async function sendChanges(page: LivePage, response: ServerResponse): Promise<void> {
  async function* changes() {
    const sent = new Map<string, string>();
    for (; !response.destroyed; await sleep(REDRAW_MS)) {
      for (const part of page.parts(Date.now())) {
        if (sent.get(part.id) === part.markup) continue;
        // The other parts may have been replaced along with this one.
        if (part.id === "report") sent.clear();
        sent.set(part.id, part.markup);
        yield `data: ${JSON.stringify(part)}\n\n`;
      }
    }
  }
  // It ends only when the reader leaves, which is no failure.
  await Promise.allSettled([pipeline(changes, response)]);
}
