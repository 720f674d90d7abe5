import { accountFault, type Refusal } from "../providers/account-faults.js";
import type { Provider } from "../providers/provider.js";
import { providerFor } from "../providers/registry.js";
import type { AgentEnd } from "../wire/agent.js";
import type { AgentRequest } from "./adapter.js";
import { reason } from "./summary.js";

/** How the programs and their libraries word a request that got no answer, or a stream that broke. */
const NO_ANSWER =
  /\b(fetch failed|connection (error|refused|reset|closed)|(unable to|cannot|could not|failed to) connect|error sending request|socket (hang up|connection)|network.error|timed? ?out|terminated|overloaded|stream ended|ECONN[A-Z]+|ETIMEDOUT|EAI_AGAIN)/i;
const UNTRUSTED = /self.signed certificate|unable to (verify|get local issuer)|UnknownIssuer/i;
const PROXY_PAGE = /Blocked by the sandbox/;
const TOO_LONG =
  /prompt is too long|context (length|window|size)|too many tokens|exceeds the maximum number of tokens/i;

/**
 * The end of a call whose request failed. `text` is the API's or the program's, and never the model's.
 * `usual` is the agent's default provider, and `hasAnswered` says whether the model has answered in this call.
 */
export function refusalEnd(refusal: Refusal, request: AgentRequest, usual: Provider, hasAnswered: boolean): AgentEnd {
  const { status, text } = refusal;
  const why = reason(status && !text.includes(`${status}`) ? `${status} ${text}` : text);
  if (status === undefined) {
    if (UNTRUSTED.test(text)) return { how: "misconfigured", why };
    return { how: NO_ANSWER.test(text) ? "unavailable" : "crashed", why };
  }
  if (status === 403 && PROXY_PAGE.test(text)) return { how: "misconfigured", why };
  const provider = providerIn(request, usual);
  const fault = (provider.accountFault ?? accountFault)(refusal);
  if (fault) return { ...fault, why };
  if (status === 401 || status === 403) return { how: "unauthorized", why, remedy: provider.remedies.refused };
  if (status === 408 || status === 429 || status >= 500) return { how: "unavailable", why };
  if (status === 404) return { how: "misconfigured", why };
  // A 400 may be for a wrong model or a fault of the account. Only an answer shows that there is neither.
  const isUnproven = request.isFirst && !hasAnswered && !TOO_LONG.test(text);
  return { how: status === 400 && isUnproven ? "misconfigured" : "crashed", why };
}

export function providerIn({ agent }: Pick<AgentRequest, "agent">, usual: Provider): Provider {
  return agent.provider ? providerFor(agent.provider) : usual;
}
