import { setTimeout as sleep } from "node:timers/promises";
// Later versions of @octokit/request depend on a package that needs Node 22, so package.json pins it.
import { request } from "@octokit/request";
import { type Dispatcher, fetch, type RequestInit } from "undici";
import * as z from "zod";
import { messageOf, SandboxError } from "../../../base/errors.js";
import { TrackerRateLimited, TrackerUnavailable } from "../failures.js";
import { createDispatcher } from "../http.js";
import type { Route } from "../tracker.js";
import { type Response, responseError, responseSchema, unavailable } from "./errors.js";

export type Call = { method: "GET" | "POST" | "PATCH" | "DELETE"; path: string; body?: object };

const DEADLINE_MS = 30_000;
const BACKOFF_MS = [300, 1000, 3000];
const LONGEST_WAIT_MS = 10_000;
const PAGE_SIZE = 100;
const MAX_PAGES = 100;
const MAX_CACHED_CHARS = 32 * 1024 * 1024;
const NOT_MODIFIED = 304;

/** GitHub's REST API below one repository. */
export class RepositoryApi {
  private readonly dispatcher: Dispatcher;
  /** The last response for each path, for conditional requests. A 304 costs nothing of the rate limit. */
  private readonly cache = new Map<string, { etag: Response["headers"][string]; json: string }>();
  private cachedChars = 0;
  private clockError = 0;

  constructor(
    readonly repository: string,
    private readonly route: Route,
  ) {
    this.dispatcher = createDispatcher(route);
  }

  get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    return this.retrying(async () => {
      const cached = this.cache.get(path);
      const { status, headers, data } = await this.send({ method: "GET", path }, cached?.etag);
      if (status === NOT_MODIFIED && cached) return schema.parse(JSON.parse(cached.json));
      const { error, data: body } = schema.safeParse(data);
      if (error) throw unavailable(`The response is not from GitHub's API: ${error.message.slice(0, 200)}`, error);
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
    for (let page = 1; page <= MAX_PAGES; page++) {
      const search = new URLSearchParams({ ...query, per_page: String(PAGE_SIZE), page: String(page) });
      const found = await this.get(`${path}?${search}`, z.array(schema));
      entries.push(...found);
      if (found.length < PAGE_SIZE) return entries;
    }
    const message = `GitHub lists ${MAX_PAGES * PAGE_SIZE} or more entries at /repos/${this.repository}${path}`;
    throw new SandboxError(message, { remedy: "Narrow the backlog with github.labels." });
  }

  /** A write whose response was lost may have happened, so `isDone` is asked before each try. */
  async write(call: Call, isDone: () => Promise<boolean>): Promise<void> {
    for (let attempt = 0; !(await isDone()); attempt++) {
      try {
        await this.send(call);
        return;
      } catch (error) {
        await this.waitOrThrow(error, attempt);
      }
    }
  }

  /** Makes a write that does no harm if it happens twice. */
  repeat(call: Call): Promise<Response> {
    return this.retrying(() => this.send(call));
  }

  /** The time by GitHub's clock, which all machines share, as of its last response. */
  now(): number {
    return Date.now() - this.clockError;
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async send({ method, path, body }: Call, etag?: string | number): Promise<Response> {
    const { token, signal } = this.route;
    const url = `/repos/${this.repository}${path}`;
    const deadline = AbortSignal.timeout(DEADLINE_MS);
    const response: Response = await request({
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
      request: {
        fetch: (address: string, init: RequestInit) => fetch(address, { ...init, dispatcher: this.dispatcher }),
        // A transferred issue redirects to another repository, which is not this backlog.
        redirect: "manual",
        signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
        // Otherwise Octokit prints GitHub's deprecation notices.
        log: { warn: () => undefined },
      },
    }).catch((error: unknown) => {
      // Octokit throws for a 304 and for every error status, with the response attached.
      const thrown = z.object({ response: responseSchema }).safeParse(error).data;
      if (thrown) return thrown.response;
      signal?.throwIfAborted();
      throw unavailable(deadline.aborted ? `No answer came in ${DEADLINE_MS / 1000} s.` : messageOf(error), error);
    });
    const time = Date.parse(String(response.headers.date));
    if (time) this.clockError = Date.now() - time;
    if (response.status >= 300 && response.status !== NOT_MODIFIED) throw responseError(method, url, response);
    return response;
  }

  /** Octokit's retry and throttling plugins cannot do this: a stop cannot end their waits, and they retry blindly. */
  private async retrying<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        await this.waitOrThrow(error, attempt);
      }
    }
  }

  private async waitOrThrow(error: unknown, attempt: number): Promise<void> {
    const backoff = BACKOFF_MS[attempt];
    if (backoff === undefined || !(error instanceof TrackerUnavailable)) throw error;
    const wait = error instanceof TrackerRateLimited ? error.resetsAt - Date.now() : backoff;
    if (wait > LONGEST_WAIT_MS) throw error;
    await sleep(Math.max(wait, 0), undefined, { signal: this.route.signal });
  }
}
