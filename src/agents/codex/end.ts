import { accountFault } from "../../providers/account-faults.js";
import type { Provider } from "../../providers/provider.js";
import type { AgentEnd } from "../../wire/agent.js";
import { reason } from "../summary.js";

type Failure = Exclude<AgentEnd["how"], "answered">;

/**
 * Codex gives a failed turn no code, only a sentence of its own. Each pattern is tied to the start of that
 * sentence, because what follows may quote the request, and so a file or a tool's output.
 */
const FAILURES: [RegExp, Failure][] = [
  [/^You.ve hit your usage limit/, "limited"],
  [/^unexpected status 40[13]/, "unauthorized"],
  [/^(unexpected status 404|Missing environment variable)/, "misconfigured"],
  [/^The (requested )?model \S+ does not exist/, "misconfigured"],
  [/^(unexpected status (408|429|5\d\d)|exceeded retry limit|rate limit exceeded)/i, "unavailable"],
  [/^(We.re currently experiencing high demand|Selected model is at capacity)/, "unavailable"],
  [/^(stream disconnected|Connection failed|error sending request|request timed out)/i, "unavailable"],
];

/** The end of a turn that failed with this message. */
export function codexEnd(message: string, provider: Provider): AgentEnd {
  const status = message.startsWith("Quota exceeded") ? 402 : Number(/^unexpected status (\d+)/.exec(message)?.[1]);
  const fault = accountFault({ status, text: message });
  if (fault) return { ...fault, why: reason(message) };
  const how = FAILURES.find(([pattern]) => pattern.test(message))?.[1] ?? "crashed";
  return { how, why: reason(message), ...(how === "unauthorized" && { remedy: provider.remedies.refused }) };
}
