import {
  IssueLinks,
  IssueNotes,
  IssueStateEvents,
  Issues,
  MergeRequests,
  ProjectLabels,
  ProjectMembers,
  Projects,
  Users,
} from "@gitbeaker/core";
import { createRequesterFn, type FormattedResponse } from "@gitbeaker/requester-utils";
import * as z from "zod";
import { Connection } from "../connection.js";
import { MAX_ENTRIES, type Reply, replyError, tooMany } from "../replies.js";
import type { Route, Site } from "../site.js";
import { TOKEN_REMEDY } from "./access.js";

export const PAGES = { perPage: 100 };

const requestSchema = z.object({
  method: z.string(),
  prefixUrl: z.string(),
  searchParams: z.string().optional(),
  body: z.string().optional(),
});
const objectSchema = z.record(z.string(), z.unknown());
const bodySchema = z.union([objectSchema, z.array(objectSchema), z.literal("")]);
/** `message` is text, or the faults of each field. */
const errorSchema = z.object({ message: z.unknown(), error: z.string(), error_description: z.string() }).partial();

export type ProjectApi = ReturnType<typeof projectApi>;

/** Gitbeaker names the calls and follows the pages. Its own transport repeats writes and knows no proxy, so ours sends. */
export function projectApi(site: Site, route: Route) {
  const connection = new Connection("GitLab", route);

  async function send(endpoint: string, options: unknown): Promise<FormattedResponse> {
    const { method, prefixUrl, searchParams, body } = requestSchema.parse(options);
    const url = new URL(`${prefixUrl.replace(/\/$/, "")}/${endpoint}${searchParams ? `?${searchParams}` : ""}`);
    if (Number(url.searchParams.get("page")) * PAGES.perPage > MAX_ENTRIES) throw tooMany("GitLab", url.pathname);
    // Gitbeaker gives even a DELETE a body, which some load balancers refuse.
    const sent = method === "DELETE" ? undefined : body;
    const reply = await connection.send(method, url.href, route.token && `Bearer ${route.token}`, sent);
    if (reply.status >= 300) throw responseError(`${method} ${url.pathname.replaceAll("%2F", "/")}`, reply);
    const headers = { link: String(reply.headers.link ?? "") };
    return { status: reply.status, headers, body: connection.parse(bodySchema, reply.data) };
  }

  const requesterFn = createRequesterFn(async (_, request) => request, send);
  const options = { host: site.url, requesterFn };
  return {
    connection,
    project: site.repository,
    projects: new Projects(options),
    issues: new Issues(options),
    notes: new IssueNotes(options),
    links: new IssueLinks(options),
    stateEvents: new IssueStateEvents(options),
    labels: new ProjectLabels(options),
    members: new ProjectMembers(options),
    users: new Users(options),
    mergeRequests: new MergeRequests(options),
  };
}

function responseError(call: string, reply: Reply): Error {
  const { message, error, error_description: description } = errorSchema.safeParse(reply.data).data ?? {};
  return replyError(reply, {
    title: "GitLab",
    call,
    said: description ?? error ?? (typeof message === "string" ? message : JSON.stringify(message)),
    tokenRemedy: TOKEN_REMEDY,
    remedy: remedyFor(reply.status),
    resetsAt: Number(reply.headers["ratelimit-reset"]) * 1000,
  });
}

function remedyFor(status: number): string | undefined {
  if (status < 400 || status === 405) return "The project may have moved. Point the git remote at its new address.";
  if (status !== 403 && status !== 404) return undefined;
  return "Check the project's path, that the token's account is a member of it, and that the token has the scope `api`.";
}
