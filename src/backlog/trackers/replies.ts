import * as z from "zod";
import { SandboxError } from "../../base/errors.js";
import { TrackerRateLimited, TrackerRefused, TrackerUnauthorized, TrackerUnavailable } from "./failures.js";

export const replySchema = z.object({
  status: z.number(),
  headers: z.record(z.string(), z.union([z.string(), z.number(), z.undefined()])),
  data: z.unknown(),
});
export type Reply = z.infer<typeof replySchema>;

/** What a tracker makes of a reply that is not a success. */
export type Refusal = {
  title: string;
  /** Such as "GET /repos/acme/shop". */
  call: string;
  /** The tracker's own words. Without them, the body is shown if it is text. */
  said: string | undefined;
  tokenRemedy: string;
  remedy?: string | undefined;
  /** Set if a rate limit is reached, whatever the status says. */
  isLimited?: boolean;
  /** When that limit ends, in milliseconds since 1970 by the tracker's clock. */
  resetsAt?: number | undefined;
};

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

/** No list is read beyond this, so that a server that always has a next page cannot hold a run. */
export const MAX_ENTRIES = 10_000;

export function tooMany(title: string, where: string): SandboxError {
  return new SandboxError(`${title} lists ${MAX_ENTRIES} or more entries at ${where}`, {
    remedy: "Narrow the backlog with `labels` in sandbox.yaml.",
  });
}

export function unavailable(title: string, detail: string, cause?: unknown): TrackerUnavailable {
  const remedy = `Check the network and ${title}'s status page, then try again.`;
  return new TrackerUnavailable(`${title} does not answer`, { detail, remedy, cause });
}

export function replyError(reply: Reply, refusal: Refusal): SandboxError {
  const { status, data } = reply;
  const { title, call, said, tokenRemedy, remedy, isLimited, resetsAt } = refusal;
  const detail = (said ?? (typeof data === "string" ? data : ""))
    .slice(0, 600)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  if (isLimited || status === 429) return new TrackerRateLimited(title, Date.now() + rateLimitWait(reply, resetsAt));
  if (status >= 500 || status === 408) return unavailable(title, `Status ${status}: ${detail}`);
  if (status === 401)
    return new TrackerUnauthorized(`${title} does not accept the token`, { detail, remedy: tokenRemedy });
  const message = `${title} refused ${call.replace(/\?.*/, "")} with status ${status}`;
  return new TrackerRefused(status, message, { detail, remedy });
}

/** Measures against the tracker's clock, since ours may be off. No tracker's limit lasts over an hour. */
function rateLimitWait({ headers }: Reply, resetsAt = Number.NaN): number {
  const now = Date.parse(String(headers.date)) || Date.now();
  const wait = [Number(headers["retry-after"]) * 1000, resetsAt - now].find(Number.isFinite) ?? MINUTE_MS;
  return Math.min(Math.max(wait, 1000), HOUR_MS);
}
