import * as z from "zod";
import { parseJson } from "../base/json.js";

export const PROXY_HOST = "proxy";
export const PROXY_PORT = 3128;

/** The runner's name and password at the proxy, for a client that cannot send its token as a bearer's. */
export function runnerLogin(runnerToken: string): string {
  return `runner:${runnerToken}`;
}

/** The files at the top of the proxy's log volume, oldest first. The last is renamed to the first when it is full. */
export const ACCESS_LOGS = ["access.log.1", "access.log"] as const;
export const MAX_LOG_LINE_BYTES = 64 * 1024;

/** What the proxy did with one tunnel or request. Every text in it is printable ASCII. */
export type ProxyLogEntry = {
  /** Milliseconds since the epoch. */
  time: number;
  scheme: "https" | "http";
  host: string;
  port: number;
  /** CONNECT for a tunnel. */
  method: string;
  /** Without the query. A tunnel has none. */
  path?: string;
  allowed: boolean;
  /**
   * Allowed: `tunnel` or `request`. Refused: `host`, `private-address`, `request` (its path or method), `sni` (the TLS
   * hello names another host), `protocol` (a kind of request that no rule allows) or `client` (not from this sandbox).
   */
  reason: string;
  by: "agent" | "runner";
  status?: number;
  /** Squid's name for what went wrong with an allowed request, such as ERR_DNS_FAIL. */
  error?: string;
  /** The address of the member that asked. The proxy of the first release did not log it. */
  client?: string;
};

const field = z.string().transform((text) => (text === "-" ? undefined : text.replace(/[^ -~]/g, "?")));
const lineSchema = z.object({
  time: z.number(),
  refused: field,
  denied: field,
  runner: field,
  inspected: field,
  method: field,
  url: field,
  status: field,
  error: field,
  client: field.optional(),
});

/** Parses a line of the access log. Returns undefined if it is half written, holds no decision, or repeats one. */
export function parseLogEntry(line: string): ProxyLogEntry | undefined {
  const entry = lineSchema.safeParse(parseJson(line)).data;
  const url = /^(?:([a-z]+):\/\/)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?]+)(?::(\d+))?(\/[^?]*)?/.exec(entry?.url ?? "");
  if (!entry?.method || !url?.[2] || entry.url?.startsWith("error:")) return undefined;
  const isTunnel = entry.method === "CONNECT";
  // Squid accepts a tunnel that it refuses, so that it can say why in answer to the first request there.
  if (entry.refused && !isTunnel && entry.refused !== "client") return undefined;

  const port = Number(url[3] ?? (url[1] === "http" ? 80 : 443));
  const refusal = entry.denied ?? entry.refused ?? (entry.error === "ERR_PROTOCOL_UNKNOWN" ? "protocol" : undefined);
  const status = Number(entry.status);
  return {
    time: Math.round(entry.time * 1000),
    scheme: url[1] === "http" || (isTunnel && port === 80) ? "http" : "https",
    host: url[2].toLowerCase(),
    port,
    method: entry.method,
    ...(url[4] && { path: url[4] }),
    allowed: !refusal,
    reason: refusal?.split(",")[0] ?? (isTunnel ? "tunnel" : "request"),
    by: entry.runner ? "runner" : "agent",
    ...(!isTunnel && status > 0 && { status }),
    ...(!refusal && entry.error && { error: entry.error }),
    ...(entry.client && { client: entry.client }),
  };
}

/** A cheap test that rules out nearly every line that is not a refusal, without parsing it. */
export function mayBeRefusal(line: string): boolean {
  return !line.includes('"refused":"-","denied":"-"') || line.includes("ERR_PROTOCOL_UNKNOWN");
}

/** Whether `sandbox allow` could let this refused request through. */
export function canBeAllowed({ allowed, reason, host }: ProxyLogEntry): boolean {
  return !allowed && ["host", "private-address", "request"].includes(reason) && /^[\w.-]+$/.test(host);
}

/** The narrowest rule that would allow this request, in the form that `sandbox allow` takes. It may hold spaces. */
export function ruleFor({ scheme, host, port, method, path, reason }: ProxyLogEntry): string {
  const isUsual = port === (scheme === "http" ? 80 : 443);
  // The agent chose these words, and the user may paste them into a shell.
  const origin = `${scheme === "http" ? "http://" : ""}${host.replace(/[^\w.-]/g, "_")}${isUsual ? "" : `:${port}`}`;
  if (reason === "private-address") return `${origin} private`;
  if (reason !== "request" || !path || path === "/") return origin;
  const plain = path.replace(/([^\w/.~@+=:,%-]|%(?![0-9a-f]{2})|(?<=\/)\.\.?(\/|$)|(?<=^.{400}).).*/i, "*");
  return `${/^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/.test(method) ? `${method} ` : ""}${origin}${plain}`;
}
