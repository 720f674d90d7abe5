import * as z from "zod";
import type { SandboxError } from "../../../base/errors.js";
import { type Reply, replyError } from "../replies.js";
import type { Site } from "../site.js";
import { tokenRemedy } from "./token.js";

/** A 422 says "Validation Failed", and has the cause in its `errors`: in words, or as a field and a code. */
const causeSchema = z.union([
  z.string(),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ field: z.string().default(""), code: z.string() }).transform(({ field, code }) => `${field} ${code}`),
]);
const errorSchema = z.object({ message: z.string(), errors: z.array(causeSchema).catch([]) });

/** The error for a response that is not a success. */
export function responseError({ url }: Site, method: string, path: string, reply: Reply): SandboxError {
  const { status, headers, data } = reply;
  const error = errorSchema.safeParse(data).data;
  const said = error && [error.message, ...error.errors].join(": ");
  const isSpent = headers["x-ratelimit-remaining"] === "0";
  return replyError(reply, {
    title: "GitHub",
    call: `${method} ${path}`,
    said,
    tokenRemedy: tokenRemedy(url),
    remedy: remedyFor(status, path),
    isLimited: status === 403 && (isSpent || "retry-after" in headers || /rate limit/i.test(said ?? String(data))),
    resetsAt: isSpent ? Number(headers["x-ratelimit-reset"]) * 1000 : undefined,
  });
}

function remedyFor(status: number, path: string): string | undefined {
  if (status < 400) return "The repository has moved. Point the git remote at its new address.";
  if (status === 410) return "Issues may be switched off in the repository's settings.";
  if (status === 422) return undefined;
  if (/^\/repos\/[^/]+\/[^/]+\/actions\//.test(path)) return 'The token needs the permission "Actions: Read".';
  const part = /^\/repos\/[^/]+\/[^/]+\/pulls/.test(path) ? "pull requests" : "issues";
  return `Check the repository's name, and that the token has write access to it and its ${part}.`;
}
