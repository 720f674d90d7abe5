import * as z from "zod";
import { Connection } from "../connection.js";
import { MAX_ENTRIES, type Reply, replyError, tooMany } from "../replies.js";
import type { Route, Site } from "../site.js";
import { API_PATH, authorization, TOKEN_REMEDY } from "./access.js";

const COLLISION = 409;

const errorSchema = z.object({
  errorMessages: z.array(z.string()).default([]),
  errors: z.record(z.string(), z.string()).default({}),
  message: z.string().default(""),
});

/** The REST API of Jira Cloud, for one project. Its maintained client, jira.js, needs a newer Node than we do. */
export class JiraApi {
  readonly connection: Connection;
  readonly project: string;

  constructor(
    private readonly site: Site,
    private readonly route: Route,
  ) {
    this.connection = new Connection("Jira", route);
    this.project = site.repository;
  }

  /** A read that has a body is a POST. */
  read<Body>(path: string, schema: z.ZodType<Body>, body?: object): Promise<Body> {
    return this.connection.read(schema, () => this.send(body ? "POST" : "GET", path, body));
  }

  /** Reads a list whose pages are counted by `startAt`. Jira may send fewer entries than were asked for. */
  async readAll<Entry>(path: string, schema: z.ZodType<{ total: number; entries: Entry[] }>): Promise<Entry[]> {
    const all: Entry[] = [];
    while (all.length < MAX_ENTRIES) {
      const { total, entries } = await this.read(`${path}?startAt=${all.length}&maxResults=100`, schema);
      all.push(...entries);
      if (all.length >= total || entries.length === 0) return all;
    }
    throw tooMany("Jira", path);
  }

  async send(method: string, path: string, body?: object): Promise<unknown> {
    const { token } = this.route;
    const url = this.site.url + API_PATH + path;
    const reply = await this.connection.send(method, url, token && authorization(token), JSON.stringify(body));
    // Jira may serve a wrong token as it would an anonymous visitor, with an empty list or a 404.
    const isAnonymous = /FAILED|DENIED/.test(String(reply.headers["x-seraph-loginreason"]));
    if (reply.status < 300 && !isAnonymous) return reply.data;
    // A collision with another change of the issue passes, as an outage does.
    const status = isAnonymous ? 401 : reply.status === COLLISION ? 503 : reply.status;
    throw this.responseError(`${method} ${API_PATH}${path}`, { ...reply, status });
  }

  private responseError(call: string, reply: Reply): Error {
    const error = errorSchema.safeParse(reply.data).data;
    const isHidden = reply.status === 403 || reply.status === 404;
    return replyError(reply, {
      title: "Jira",
      call,
      said: error && [error.message, ...error.errorMessages, ...Object.values(error.errors)].join(" "),
      tokenRemedy: TOKEN_REMEDY,
      remedy: isHidden ? "Check `jira.url` and `jira.project`, and the account's permissions there." : undefined,
      resetsAt: Date.parse(String(reply.headers["x-ratelimit-reset"])),
    });
  }
}
