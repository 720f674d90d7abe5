// Later versions of @octokit/request depend on a package that needs Node 22, so package.json pins it.
import { request } from "@octokit/request";
import * as z from "zod";
import { githubApiUrl } from "../../../egress/github.js";
import { Connection } from "../connection.js";
import { MAX_ENTRIES, type Reply, replySchema, tooMany } from "../replies.js";
import type { Route, Site } from "../site.js";
import { responseError } from "./errors.js";

export type Call = { method: "GET" | "POST" | "PATCH" | "DELETE"; path: string; body?: object };

const PAGE_SIZE = 100;
const MAX_CACHED_CHARS = 32 * 1024 * 1024;
const FOUND = 302;
const NOT_MODIFIED = 304;

/** GitHub's REST API below one repository. */
export class RepositoryApi {
  readonly connection: Connection;
  readonly repository: string;
  /** The last response for each path, for conditional requests. A 304 costs nothing of the rate limit. */
  private readonly cache = new Map<string, { etag: Reply["headers"][string]; json: string }>();
  private cachedChars = 0;

  constructor(
    readonly site: Site,
    private readonly route: Route,
  ) {
    this.connection = new Connection("GitHub", route);
    this.repository = site.repository;
  }

  get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    return this.connection.retrying(async () => {
      const cached = this.cache.get(path);
      const { status, headers, data } = await this.send({ method: "GET", path }, cached?.etag);
      if (status === NOT_MODIFIED && cached) return schema.parse(JSON.parse(cached.json));
      const body = this.connection.parse(schema, data);
      const json = JSON.stringify(data);
      this.cachedChars += json.length - (cached?.json.length ?? 0);
      this.cache.set(path, { etag: headers.etag, json });
      if (this.cachedChars > MAX_CACHED_CHARS) {
        this.cache.clear();
        this.cachedChars = 0;
      }
      return body;
    });
  }

  /** Counts pages, because the Link header names the repository by its number, and the proxy does not open that path. */
  async getAll<Entry>(path: string, query: Record<string, string>, schema: z.ZodType<Entry>): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let page = 1; page * PAGE_SIZE <= MAX_ENTRIES; page++) {
      const search = new URLSearchParams({ ...query, per_page: String(PAGE_SIZE), page: String(page) });
      const found = await this.get(`${path}?${search}`, z.array(schema));
      entries.push(...found);
      if (found.length < PAGE_SIZE) return entries;
    }
    throw tooMany("GitHub", `/repos/${this.repository}${path}`);
  }

  /** The text to which a path redirects. That address is signed, and on a host that must not see the token. */
  download(path: string): Promise<string> {
    const { connection, route } = this;
    const url = `/repos/${this.repository}${path}`;
    return connection.retrying(async () => {
      const first = await connection.send(
        "GET",
        githubApiUrl(this.site.url) + url,
        route.token && `Bearer ${route.token}`,
      );
      const { location } = first.headers;
      const reply = first.status === FOUND ? await connection.send("GET", String(location), undefined) : first;
      if (reply.status >= 300) throw responseError(this.site, "GET", url, reply);
      return connection.parse(z.string(), reply.data);
    });
  }

  /** Makes a write that does no harm if it happens twice. */
  repeat(call: Call): Promise<Reply> {
    return this.connection.retrying(() => this.send(call));
  }

  async send({ method, path, body }: Call, etag?: string | number): Promise<Reply> {
    const { token } = this.route;
    const url = `/repos/${this.repository}${path}`;
    const reply = await this.connection.exchange((fetch) =>
      request({
        baseUrl: githubApiUrl(this.site.url),
        method,
        url,
        data: body,
        headers: {
          accept: "application/vnd.github+json",
          "user-agent": "sandbox",
          "x-github-api-version": "2022-11-28",
          ...(token && { authorization: `Bearer ${token}` }),
          ...(etag && { "if-none-match": String(etag) }),
        },
        // Without this log, Octokit prints GitHub's deprecation notices.
        request: { fetch, log: { warn: () => undefined } },
      }).catch((error: unknown) => {
        // Octokit throws for a 304 and for every error status, with the response attached.
        const thrown = z.object({ response: replySchema }).safeParse(error).data;
        if (thrown) return thrown.response;
        throw error;
      }),
    );
    if (reply.status >= 300 && reply.status !== NOT_MODIFIED) throw responseError(this.site, method, url, reply);
    return reply;
  }
}
