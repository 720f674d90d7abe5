import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { githubHandler, injectFault } from "../github/server.js";
import type { State } from "../github/state.js";
import { gitlab } from "./gitlab.js";
import { jira } from "./jira.js";
import { linearServer } from "./linear.js";

export const ENTERPRISE = "ghe.acme.test";
export const OWN_GITLAB = "git.acme.test";
export const JIRA = "acme.atlassian.net";
export const TRACKER_HOSTS = ["api.github.com", ENTERPRISE, "gitlab.com", OWN_GITLAB, "api.linear.app", JIRA];

/** Every tracker, each showing the same state in its own way. `linearSchema` is in GraphQL's schema language. */
export function trackersHandler(state: State, linearSchema: () => string) {
  const github = githubHandler(state);
  const services = {
    "gitlab.com": gitlab,
    [OWN_GITLAB]: gitlab,
    "api.linear.app": linearServer(linearSchema),
    [JIRA]: jira,
  };
  return async (request: IncomingMessage, response: ServerResponse) => {
    const { method, headers } = request;
    const url = new URL(request.url, `https://${headers.host}`);
    if (url.hostname === ENTERPRISE && url.pathname.startsWith("/api/v3/")) {
      headers.host = "api.github.com";
      request.url = request.url.slice("/api/v3".length);
      return github(request, response);
    }
    const service = services[url.hostname];
    if (!service) return url.hostname === ENTERPRISE ? void response.writeHead(404).end() : github(request, response);

    const body = await text(request);
    const seen = { host: url.hostname, method, path: request.url, authorization: headers.authorization, body };
    state.requests.push(seen);
    const answer = () =>
      service(state, { method, url, body: body ? JSON.parse(body) : {}, login: headers.authorization });
    if (injectFault(state, `${method} ${request.url} ${body}`, request, response, answer)) return;
    const reply = answer();
    Object.assign(seen, { status: reply.status, reply: reply.body });
    response.writeHead(reply.status, {
      "content-type": typeof reply.body === "string" ? "text/plain" : "application/json",
      date: new Date(Date.now() + state.clockError).toUTCString(),
      ...reply.headers,
    });
    response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
  };
}
