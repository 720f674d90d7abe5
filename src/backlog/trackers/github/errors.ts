import * as z from "zod";
import type { SandboxError } from "../../../base/errors.js";
import { TrackerRateLimited, TrackerRefused, TrackerUnauthorized, TrackerUnavailable } from "../failures.js";

export const responseSchema = z.object({
  status: z.number(),
  headers: z.record(z.string(), z.union([z.string(), z.number(), z.undefined()])),
  data: z.unknown(),
});
export type Response = z.infer<typeof responseSchema>;

const HOUR_MS = 3_600_000;

/** A 422 says "Validation Failed", and has the cause in its `errors`: in words, or as a field and a code. */
const causeSchema = z.union([
  z.string(),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ field: z.string().default(""), code: z.string() }).transform(({ field, code }) => `${field} ${code}`),
]);
const errorSchema = z.object({ message: z.string(), errors: z.array(causeSchema).catch([]) });

export function unavailable(detail: string, cause?: unknown): TrackerUnavailable {
  const remedy = "Check the network and GitHub's status page, then try again.";
  return new TrackerUnavailable("GitHub does not answer", { detail, remedy, cause });
}

/** The error for a response that is not a success. */
export function responseError(method: string, path: string, response: Response): SandboxError {
  const { status } = response;
  const detail = errorDetail(response);
  if (status >= 500 || status === 408) return unavailable(`Status ${status}: ${detail}`);
  if (status === 401) {
    const remedy = "Set GH_TOKEN to a valid token, or run: gh auth login";
    return new TrackerUnauthorized("GitHub does not accept the token", { detail, remedy });
  }
  const wait = status === 403 || status === 429 ? rateLimitWait(response, detail) : undefined;
  if (wait !== undefined) return new TrackerRateLimited("GitHub", Date.now() + wait);
  const message = `GitHub refused ${method} ${path.replace(/\?.*/, "")} with status ${status}`;
  return new TrackerRefused(status, message, { detail, remedy: remedyFor(status, path) });
}

function errorDetail({ data }: Response): string {
  const error = errorSchema.safeParse(data).data;
  const text = error ? [error.message, ...error.errors].join(": ") : typeof data === "string" ? data : "";
  return text
    .slice(0, 600)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

/** Measures against GitHub's clock, since ours may be off. No limit of GitHub's lasts over an hour. */
function rateLimitWait({ status, headers }: Response, detail: string): number | undefined {
  const now = Date.parse(String(headers.date)) || Date.now();
  const wait = [
    Number(headers["retry-after"]) * 1000,
    headers["x-ratelimit-remaining"] === "0" ? Number(headers["x-ratelimit-reset"]) * 1000 - now : Number.NaN,
    status === 429 || /rate limit/i.test(detail) ? 60_000 : Number.NaN,
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.min(Math.max(wait, 1000), HOUR_MS);
}

function remedyFor(status: number, path: string): string | undefined {
  if (status < 400) return "The repository has moved. Point the git remote at its new address.";
  if (status === 410) return "Issues may be switched off in the repository's settings.";
  if (status === 422) return undefined;
  const part = /^\/repos\/[^/]+\/[^/]+\/pulls/.test(path) ? "pull requests" : "issues";
  return `Check the repository's name, and that the token has write access to it and its ${part}.`;
}
