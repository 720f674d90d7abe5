import { createHash } from "node:crypto";
import { type IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { serveGit } from "./git.js";
import { graphql } from "./graphql.js";
import { problem, type Reply, rest } from "./rest.js";
import { LOG_HOST, type Seen, type State } from "./state.js";

export const GITHUB_HOSTS = ["github.com", "api.github.com", "codeload.github.com", LOG_HOST];

/** Answers for all of GitHub's hosts, and notes each request in the state. */
export function githubHandler(state: State) {
  return async (request: IncomingMessage, response: ServerResponse) => {
    const { method, headers } = request;
    const url = new URL(request.url, `https://${headers.host}`);
    const seen: Seen = { host: url.hostname, method, path: request.url, authorization: headers.authorization };
    state.requests.push(seen);
    const input = await buffer(request);
    if (url.hostname === "api.github.com") seen.body = String(input);
    if (url.hostname === "api.github.com") serveApi(state, request, response, url, input);
    else if (url.hostname === LOG_HOST) serveLog(state, request, response, url);
    else {
      const serve = (to: ServerResponse) => serveGit(state, request, to, url, input);
      const unheard = () => serve(new ServerResponse(request));
      if (!injectFault(state, `${method} ${request.url}`, request, response, unheard)) serve(response);
    }
    seen.status = response.statusCode;
  };
}

/** Returns whether a fault that matches `call` has answered in place of the server. */
export function injectFault(
  state: State,
  call: string,
  request: IncomingMessage,
  response: ServerResponse,
  act: () => void,
) {
  const fault = state.faults.find(({ match = "", times }) => times > 0 && call.includes(match));
  if (!fault) return false;
  if (fault.after) act();
  fault.times--;
  if (fault.status === "hang up") request.socket.destroy();
  else if (fault.status !== "silence") {
    const type = fault.body?.startsWith("{") ? "application/json; charset=utf-8" : "text/html";
    response.writeHead(fault.status, { "content-type": type, ...fault.headers }).end(fault.body);
  }
  return true;
}

/** As Azure does, it refuses a request that has a token beside the signature. */
function serveLog({ workflowRuns }: State, { headers }: IncomingMessage, response: ServerResponse, url: URL) {
  const log = workflowRuns[Number(url.pathname.slice(1)) - 1]?.log;
  const status = headers.authorization || !url.searchParams.has("sig") ? 403 : log === undefined ? 404 : 200;
  response.writeHead(status, { "content-type": "text/plain" }).end(status === 200 ? log : "");
}

function serveApi(state: State, request: IncomingMessage, response: ServerResponse, url: URL, input: Buffer) {
  const act = () => answer(state, request, url, input);
  if (injectFault(state, `${request.method} ${request.url}`, request, response, act)) return;
  const reply = act();
  const text = JSON.stringify(reply.body) ?? "";
  const etag = `W/"${createHash("sha256").update(text).digest("hex")}"`;
  const unchanged = reply.status === 200 && request.headers["if-none-match"] === etag;
  if (!unchanged) state.rateLimit.remaining = Math.max(0, state.rateLimit.remaining - 1);
  response.writeHead(unchanged ? 304 : reply.status, {
    "content-type": "application/json; charset=utf-8",
    "x-ratelimit-limit": 5000,
    "x-ratelimit-remaining": state.rateLimit.remaining,
    "x-ratelimit-reset": state.rateLimit.reset,
    date: new Date(Date.now() + state.clockError).toUTCString(),
    etag,
    ...reply.headers,
  });
  response.end(unchanged ? undefined : text);
}

function answer(state: State, { method, headers }: IncomingMessage, url: URL, input: Buffer): Reply {
  const signedIn = [`Bearer ${state.token}`, `token ${state.token}`].includes(headers.authorization);
  if (!headers["user-agent"]) return problem(403, "Please make sure your request has a User-Agent header");
  if (headers.authorization && !signedIn) return problem(401, "Bad credentials");
  const now = Date.now() / 1000;
  if (state.rateLimit.reset <= now) state.rateLimit = { remaining: 5000, reset: Math.floor(now) + 3600 };
  if (state.rateLimit.remaining === 0) return problem(403, "API rate limit exceeded");
  if (state.isReadOnly && method !== "GET") return problem(403, "Resource not accessible by personal access token");
  const body = input.length > 0 ? JSON.parse(String(input)) : {};
  if (url.pathname !== "/graphql") return rest(state, method, url, body, signedIn);
  return signedIn ? graphql(state, body) : problem(401, "Requires authentication");
}
