import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { bodyOf, failureOf } from "./answer.js";
import { GitHubUnavailable, RateLimited } from "./failures.js";
import { type Answer, type Call, dispatcherFor, type Route, send } from "./transport.js";

const BACKOFF_MS = [300, 1000, 3000];
const LONGEST_WAIT_MS = 10_000;
const PAGE_SIZE = 100;
const MAX_PAGES = 100;
const MAX_CACHED_CHARS = 32 * 1024 * 1024;

/** GitHub's REST API below one repository. */
export class RepositoryApi {
  readonly #base: string;
  readonly #route: Route;
  readonly #dispatcher: Dispatcher;
  /** An answer of "not modified" costs nothing of the rate limit. */
  readonly #cache = new Map<string, Answer>();
  #cachedChars = 0;
  #clockError = 0;

  constructor(repository: string, route: Route) {
    this.#base = `/repos/${repository}`;
    this.#route = route;
    this.#dispatcher = dispatcherFor(route);
  }

  get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    return this.#retrying(() => this.#read(path, schema));
  }

  /** Counts pages: the Link header names the repository by its number, a path that the proxy does not open. */
  async getAll<Entry>(path: string, query: Record<string, string>, schema: z.ZodType<Entry>): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const search = new URLSearchParams({ ...query, per_page: String(PAGE_SIZE), page: String(page) });
      const found = await this.get(`${path}?${search}`, z.array(schema));
      entries.push(...found);
      if (found.length < PAGE_SIZE) return entries;
    }
    throw new SandboxError(`GitHub lists ${MAX_PAGES * PAGE_SIZE} or more entries at ${this.#base}${path}`, {
      remedy: "Narrow the backlog with github.labels.",
    });
  }

  /** A write whose answer was lost may have happened, so `isDone` is asked before each try. */
  async write(call: Call, isDone: () => Promise<boolean>): Promise<void> {
    for (let attempt = 0; !(await isDone()); attempt++) {
      try {
        await this.#send(call);
        return;
      } catch (error) {
        await this.#waitOrThrow(error, attempt);
      }
    }
  }

  /** For a write that does no harm if it happens twice. */
  async repeat(call: Call): Promise<void> {
    await this.#retrying(() => this.#send(call));
  }

  /** The time by GitHub's clock, which all machines share, as of its last answer. */
  now(): number {
    return Date.now() - this.#clockError;
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #read<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    const cached = this.#cache.get(path);
    const answer = await this.#send({ method: "GET", path, etag: cached?.header("etag") });
    if (answer.status === 304 && cached) return bodyOf(cached, schema);
    const body = bodyOf(answer, schema);
    this.#cachedChars += answer.text.length - (cached?.text.length ?? 0);
    this.#cache.set(path, answer);
    if (this.#cachedChars > MAX_CACHED_CHARS) {
      this.#cache.clear();
      this.#cachedChars = 0;
    }
    return body;
  }

  async #send(relative: Call): Promise<Answer> {
    const call = { ...relative, path: this.#base + relative.path };
    const answer = await send(this.#dispatcher, this.#route, call);
    const time = Date.parse(answer.header("date") ?? "");
    if (time) this.#clockError = Date.now() - time;
    const failure = failureOf(call, answer);
    if (failure) throw failure;
    return answer;
  }

  async #retrying<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        await this.#waitOrThrow(error, attempt);
      }
    }
  }

  async #waitOrThrow(error: unknown, attempt: number): Promise<void> {
    const backoff = BACKOFF_MS[attempt];
    if (backoff === undefined || !(error instanceof RateLimited || error instanceof GitHubUnavailable)) throw error;
    const wait = error instanceof RateLimited ? error.resetsAt - Date.now() : backoff;
    if (wait > LONGEST_WAIT_MS) throw error;
    await sleep(Math.max(wait, 0), undefined, { signal: this.#route.signal });
  }
}
