/** A model API's refusal, as an agent program reports it. `code` is the program's own name for the cause. */
export type Refusal = { status?: number; code?: string; text: string };

export type AccountFault = { how: "unauthorized" | "misconfigured"; remedy: string };

export const NO_CREDIT: AccountFault = {
  how: "unauthorized",
  remedy: "The account has no credit left. Add some with its provider, or use another credential.",
};
const FORBIDDEN: AccountFault = {
  how: "unauthorized",
  remedy:
    "The API refuses this address or this account, so a new token is unlikely to help. Check that the engine is in " +
    "a region that the provider serves, and that the account may use this model.",
};

/** What is wrong with the account, going by the statuses that all providers use. The user has to act on it. */
export function accountFault({ status, text }: Refusal): AccountFault | undefined {
  // OpenAI gives an account without credit the status of a rate limit.
  if (status === 402 || (status === 429 && /\binsufficient_quota\b/.test(text))) return NO_CREDIT;
  // A revoked token gets a 403 too, and a new one does help then.
  return status === 403 && !/\brevoked\b/i.test(text) ? FORBIDDEN : undefined;
}
