import type * as z from "zod";
import { messageOf, SandboxError } from "../../../base/errors.js";
import { GitHubUnauthorized, RateLimited } from "./failures.js";
import { type Answer, type Call, unavailable } from "./transport.js";

/** GitHub understood the request and said no. */
export class Refused extends SandboxError {
  override readonly name = "Refused";
  readonly status: number;

  constructor({ method, path }: Call, answer: Answer) {
    super(`GitHub refused ${method} ${path.replace(/\?.*/, "")} with status ${answer.status}`, {
      detail: reasonIn(answer),
      remedy: remedyFor(answer.status, path),
    });
    this.status = answer.status;
  }
}

function remedyFor(status: number, path: string): string | undefined {
  if (status < 400) return "The repository has moved. Point the git remote at its new address.";
  if (status === 410) return "Issues may be switched off in the repository's settings.";
  if (status === 422) return undefined;
  const part = /^\/repos\/[^/]+\/[^/]+\/pulls/.test(path) ? "pull requests" : "issues";
  return `Check the repository's name, and that the token has write access to it and its ${part}.`;
}

export function failureOf(call: Call, answer: Answer): SandboxError | undefined {
  const { status } = answer;
  if (status < 300 || status === 304) return undefined;
  if (status >= 500 || status === 408) return unavailable(`Status ${status}: ${reasonIn(answer)}`);
  if (status === 401) {
    const remedy = "Set GH_TOKEN to a valid token, or run: gh auth login";
    return new GitHubUnauthorized("GitHub does not accept the token", { detail: reasonIn(answer), remedy });
  }
  const wait = status === 403 || status === 429 ? waitOf(answer) : undefined;
  return wait === undefined ? new Refused(call, answer) : new RateLimited(Date.now() + wait);
}

const HOUR_MS = 3_600_000;

/** Measured against GitHub's clock, since ours may be off. No limit of GitHub's lasts over an hour. */
function waitOf({ status, header, text }: Answer): number | undefined {
  const now = Date.parse(header("date") ?? "") || Date.now();
  const spent = header("x-ratelimit-remaining") === "0";
  const waits = [
    Number(header("retry-after")) * 1000,
    spent ? Number(header("x-ratelimit-reset")) * 1000 - now : Number.NaN,
    status === 429 || /rate limit/i.test(text) ? 60_000 : Number.NaN,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.min(Math.max(wait, 1000), HOUR_MS);
}

/** A 422 says "Validation Failed", and has the cause in its `errors`: in words, or as a field and a code. */
function reasonIn({ text }: Answer): string {
  const values = (key: string) =>
    [...text.slice(0, 10_000).matchAll(new RegExp(`"${key}":\\s*"((?:[^"\\\\]|\\\\.){0,300})`, "g"))].map(
      ([, value]) => value,
    );
  const messages = values("message");
  const fault = messages.length === 1 ? [...values("field"), ...values("code")].join(" ") : "";
  const message = [...messages, fault].filter(Boolean).join(": ").slice(0, 600) || text.slice(0, 300);
  return message.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

export function bodyOf<Body>({ text }: Answer, schema: z.ZodType<Body>): Body {
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    throw unavailable(`What came back is not an answer of GitHub's API: ${messageOf(error).slice(0, 200)}`, error);
  }
}
