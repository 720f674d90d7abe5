import { rootCertificates } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { messageOf } from "../../../base/errors.js";
import { GitHubUnavailable } from "./failures.js";

export type Route = {
  /** Undefined in a sandbox, where the proxy adds it. */
  token: string | undefined;
  /** `token` is the whole Proxy-Authorization header. */
  proxy?: { uri: string; token?: string } | undefined;
  /** Trusted beside the usual roots. */
  ca?: string[] | undefined;
  signal?: AbortSignal | undefined;
};

export type Call = {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  body?: object;
  etag?: string | undefined;
};
export type Answer = { status: number; header(name: string): string | undefined; text: string };

const DEADLINE_MS = 30_000;
// A page of 100 issues, each with the longest body that GitHub allows.
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export function dispatcherFor({ proxy, ca = [] }: Route): Dispatcher {
  const tls = ca.length > 0 ? { ca: [...rootCertificates, ...ca] } : {};
  const limits = { maxResponseSize: MAX_ANSWER_BYTES };
  if (!proxy) return new Agent({ ...limits, connect: tls });
  return new ProxyAgent({ ...limits, ...proxy, requestTls: tls, proxyTls: tls });
}

/** One exchange with GitHub's API. */
export async function send(dispatcher: Dispatcher, { token, signal }: Route, call: Call): Promise<Answer> {
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  const stop = signal ? AbortSignal.any([signal, deadline]) : deadline;
  const exchange = async (): Promise<Answer> => {
    const { statusCode, headers, body } = await request(`https://api.github.com${call.path}`, {
      dispatcher,
      method: call.method,
      signal: stop,
      headers: {
        accept: "application/vnd.github+json",
        "user-agent": "sandbox",
        "x-github-api-version": "2022-11-28",
        ...(token && { authorization: `Bearer ${token}` }),
        ...(call.etag && { "if-none-match": call.etag }),
        ...(call.body && { "content-type": "application/json" }),
      },
      body: call.body ? JSON.stringify(call.body) : null,
    });
    return { status: statusCode, header: (name) => [headers[name]].flat()[0], text: await body.text() };
  };
  try {
    return await unlessAborted(exchange(), stop);
  } catch (error) {
    signal?.throwIfAborted();
    const detail = deadline.aborted ? `No answer came in ${DEADLINE_MS / 1000} s.` : messageOf(error);
    throw unavailable(detail, error);
  }
}

/** undici heeds a signal only once it has a connection, and a proxy may never grant one. */
function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function unavailable(detail: string, cause?: unknown): GitHubUnavailable {
  const remedy = "Check the network and GitHub's status page, then try again.";
  return new GitHubUnavailable("GitHub does not answer", { detail, remedy, cause });
}
