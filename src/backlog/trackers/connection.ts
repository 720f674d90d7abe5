import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, fetch, type RequestInit, type Response } from "undici";
import type * as z from "zod";
import { messageOf } from "../../base/errors.js";
import { TrackerRateLimited, TrackerUnavailable, unlessRefused } from "./failures.js";
import { createDispatcher } from "./http.js";
import { type Reply, unavailable } from "./replies.js";
import type { Route } from "./site.js";

type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const DEADLINE_MS = 30_000;
const BACKOFF_MS = [300, 1000, 3000];
const LONGEST_WAIT_MS = 10_000;

/** The way to one tracker, with deadlines, short waits and its clock. A longer wait is left to the run. */
export class Connection {
  private readonly dispatcher: Dispatcher;
  private clockError = 0;

  constructor(
    readonly title: string,
    private readonly route: Route,
  ) {
    this.dispatcher = createDispatcher(route);
  }

  /** One request, which a tracker's client makes with the given `fetch`. Any status is a reply. */
  async exchange(request: (fetch: Fetch) => Promise<Reply>): Promise<Reply> {
    const stop = this.route.signal;
    const deadline = AbortSignal.timeout(DEADLINE_MS);
    const signal = stop ? AbortSignal.any([stop, deadline]) : deadline;
    // A redirect leads to another project, which is not this backlog, or to a host that must not see the token.
    const reply = await request((url, init) =>
      fetch(url, { ...init, dispatcher: this.dispatcher, redirect: "manual", signal }),
    ).catch((error: unknown) => {
      stop?.throwIfAborted();
      const detail = deadline.aborted ? `No answer came in ${DEADLINE_MS / 1000} s.` : messageOf(rootCause(error));
      throw unavailable(this.title, detail, error);
    });
    const time = Date.parse(String(reply.headers.date));
    if (time) this.clockError = Date.now() - time;
    return reply;
  }

  /** One request whose body, if it has one, is JSON. A reply that is not JSON has its text as `data`. */
  send(method: string, url: string, authorization: string | undefined, body?: string): Promise<Reply> {
    const headers = {
      accept: "application/json",
      "user-agent": "sandbox",
      ...(body && { "content-type": "application/json" }),
      ...(authorization && { authorization }),
    };
    return this.exchange(async (fetch) => {
      const response = await fetch(url, { method, headers, body });
      const text = await response.text();
      const isJson = text !== "" && /\bjson\b/.test(response.headers.get("content-type") ?? "");
      const data: unknown = isJson ? JSON.parse(text) : text;
      return { status: response.status, headers: Object.fromEntries(response.headers), data };
    });
  }

  /** A body of another shape, such as the login page of a Wi-Fi, counts as an outage. */
  parse<Body>(schema: z.ZodType<Body>, data: unknown): Body {
    const { error, data: body } = schema.safeParse(data);
    if (!error) return body;
    throw unavailable(
      this.title,
      `The response is not from ${this.title}'s API: ${error.message.slice(0, 200)}`,
      error,
    );
  }

  read<Body>(schema: z.ZodType<Body>, request: () => Promise<unknown>): Promise<Body> {
    return this.retrying(async () => this.parse(schema, await request()));
  }

  /** A write whose response was lost may have happened, so `isDone` is asked before each try. */
  async write(request: () => Promise<unknown>, isDone: () => Promise<boolean>): Promise<void> {
    for (let attempt = 0; !(await isDone()); attempt++) {
      try {
        await request();
        return;
      } catch (error) {
        await this.waitOrThrow(error, attempt);
      }
    }
  }

  /** For a write that does no harm if it happens twice. It gives false where the tracker refuses with one of these statuses. */
  async tryWrite(statuses: number[], request: () => Promise<unknown>): Promise<boolean> {
    const written = this.retrying(request).then(() => true);
    return (await unlessRefused(statuses, written)) ?? false;
  }

  /** The clients' own retries cannot do this: a stop cannot end their waits, and they repeat any write. */
  async retrying<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        await this.waitOrThrow(error, attempt);
      }
    }
  }

  /** The time by the tracker's clock, which all machines share, as of its last response. */
  now(): number {
    return Date.now() - this.clockError;
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async waitOrThrow(error: unknown, attempt: number): Promise<void> {
    const backoff = BACKOFF_MS[attempt];
    if (backoff === undefined || !(error instanceof TrackerUnavailable)) throw error;
    const wait = error instanceof TrackerRateLimited ? error.resetsAt - Date.now() : backoff;
    if (wait > LONGEST_WAIT_MS) throw error;
    await sleep(Math.max(wait, 0), undefined, { signal: this.route.signal });
  }
}

/** `fetch` only says that it failed. Its cause says why, such as a certificate that is not trusted. */
function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}
