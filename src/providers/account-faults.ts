import type { AgentEnd } from "../wire/agent.js";

/** A model API's refusal, as an agent program reports it. `code` is Claude Code's own name for the cause. */
export type Refusal = { status?: number; code?: string; text: string };

export type AccountFault = { how: Extract<AgentEnd["how"], "unauthorized" | "misconfigured">; remedy: string };

const TOO_OLD: AccountFault = {
  how: "misconfigured",
  remedy: "Name a newer Claude Code in sandbox.yaml with `versions: { claude: VERSION }`, or choose another --model.",
};
const NO_CREDIT: AccountFault = {
  how: "unauthorized",
  remedy: "The account has no credit left. Add some with its provider, or use another credential.",
};
const FORBIDDEN: AccountFault = {
  how: "unauthorized",
  remedy:
    "The API refuses this address or this account, so a new token is unlikely to help. Check that the engine is in " +
    "a region that the provider serves, and that the account may use this model.",
};

/** The API gives these the same status and type as a bad prompt, so only its sentence tells them apart. */
const BAD_REQUESTS: [RegExp, AccountFault][] = [
  [/version \S+ or newer is required/i, TOO_OLD],
  [
    /\b(consumer|commercial) terms\b|\bterms of (service|use)\b/i,
    { how: "unauthorized", remedy: "Sign in at claude.ai with this account, and accept the new terms." },
  ],
  [
    /\b(extra usage|usage credits)\b/i,
    {
      how: "unauthorized",
      remedy: "See claude.ai/settings/usage. Add extra usage there, or choose a --model that your plan includes.",
    },
  ],
  [/\bcredit balance\b|\bAPI usage limits\b/i, NO_CREDIT],
  [
    /\b(organization|account) (has been|is) (disabled|suspended)\b/i,
    { how: "unauthorized", remedy: "Ask the provider why the account is disabled, or use another credential." },
  ],
];

/** What is wrong with the account, where a refusal is about it. No task can succeed until the user has acted. */
export function accountFault({ status, code, text }: Refusal): AccountFault | undefined {
  if (code === "claude_code_version_too_old") return TOO_OLD;
  if (status === 402) return NO_CREDIT;
  // A revoked token gets a 403 too, and a new one does help then.
  if (status === 403) return /\brevoked\b/i.test(text) ? undefined : FORBIDDEN;
  return status === 400 ? BAD_REQUESTS.find(([pattern]) => pattern.test(text))?.[1] : undefined;
}
