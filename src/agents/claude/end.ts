import { anthropicFault } from "../../providers/anthropic/account-faults.js";
import type { Provider } from "../../providers/provider.js";
import type { AgentEnd } from "../../wire/agent.js";
import { reason } from "../summary.js";
import type { ResultEvent } from "./events.js";

/** What the stream said before its result. */
export type StreamContext = {
  provider: Provider;
  /** The `error` of the agent's last message. */
  error?: string;
  /** When the usage limit that was last reached resets, in milliseconds since the epoch. */
  resetsAt?: number;
  /** No model has answered in this run yet. */
  isFirst?: boolean;
};

/** Decides by structured fields. The text counts only if the API wrote it, since a file can sway the model's words. */
export function claudeEnd(result: ResultEvent, { provider, error, resetsAt, isFirst }: StreamContext): AgentEnd {
  const { subtype, api_error: cause, api_error_status: status } = result;
  const why = reason(result.result || result.errors?.join("; ") || subtype);

  if (subtype === "error_max_turns" || subtype === "error_max_budget_usd") return { how: "capped", why };
  if (subtype === "success" && !result.is_error) {
    if (result.num_turns !== 0) return { how: "answered" };
    return { how: "crashed", why: "claude took the prompt for one of its slash commands, and never asked the model" };
  }
  if (result.terminal_reason?.startsWith("aborted")) return { how: "crashed", why: "claude was interrupted" };

  if (cause === "usage_limit_reached") return { how: "limited", why, resetsAt };
  if (cause === "tls_untrusted_ca" || error === "model_not_found") return { how: "misconfigured", why };
  // The API gives each of its refusals a type. One without is a proxy's page, and no fault of the credential.
  if (cause === "request_forbidden" && !result.api_error_type) return { how: "misconfigured", why };
  if (result.terminal_reason === "prompt_too_long") return { how: "crashed", why };
  const fault = (provider.accountFault ?? anthropicFault)({ status, code: cause, text: why });
  if (fault) return { ...fault, why };
  if (status === 401 || error === "authentication_failed" || error === "billing_error") {
    return { how: "unauthorized", why, remedy: provider.remedies.refused };
  }
  if (isTransient(cause, status) || error === "server_error" || error === "rate_limit") {
    return { how: "unavailable", why };
  }
  // The API also uses 400 for faults of the account, in words that change. Only an answer shows that there is none.
  return { how: status === 400 && isFirst ? "misconfigured" : "crashed", why };
}

function isTransient(cause: string | undefined, status = 0): boolean {
  const network = cause === "connection_failed" || cause === "no_response" || cause === "request_timeout";
  return network || status === 408 || status === 429 || status >= 500;
}
