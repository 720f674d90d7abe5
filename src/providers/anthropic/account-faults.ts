import { type AccountFault, accountFault, NO_CREDIT, type Refusal } from "../account-faults.js";

const TOO_OLD: AccountFault = {
  how: "misconfigured",
  remedy: "Name a newer Claude Code in sandbox.yaml with `versions: { claude: VERSION }`, or choose another --model.",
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

export function anthropicFault(refusal: Refusal): AccountFault | undefined {
  if (refusal.code === "claude_code_version_too_old") return TOO_OLD;
  if (refusal.status !== 400) return accountFault(refusal);
  return BAD_REQUESTS.find(([pattern]) => pattern.test(refusal.text))?.[1];
}
