/** An answer expires, so that access which is taken away during a run stops counting. */
const REMEMBER_MS = 15 * 60_000;

/** Asks the tracker about each account only now and then. */
export function remembered<Account>(
  ask: (account: Account) => Promise<boolean>,
): (account: Account) => Promise<boolean> {
  const known = new Map<Account, { answer: boolean; until: number }>();
  return async (account) => {
    const earlier = known.get(account);
    if (earlier && earlier.until > Date.now()) return earlier.answer;
    const answer = await ask(account);
    known.set(account, { answer, until: Date.now() + REMEMBER_MS });
    return answer;
  };
}
