import type { Limits } from "../wire/spec.js";
import type { Wait } from "./events.js";
import type { Outage, RunState } from "./state.js";

/** With the delays below, a run gives up after about two hours without its model or backlog. */
export const MAX_OUTAGES = 16;

const FIRST_DELAY_MS = 5_000;
/** A usage limit that names no reset will not be over in seconds. */
const FIRST_UNKNOWN_RESET_DELAY_MS = 5 * 60_000;
const LONGEST_DELAY_MS = 15 * 60_000;
/** Our clock and the server's differ a little. */
const RESET_MARGIN_MS = 2_000;

/** The longest of the waits that are not over yet. All are by the wall clock, so a sleeping machine loses no time. */
export function dueWait(state: RunState, limits: Limits, now: number): Wait | undefined {
  const waits = [...reserveWaits(state, limits)];
  const { model, backlog, first, fallback } = state.outages;
  for (const outage of [model, backlog]) if (outage) waits.push(outageWait(outage));
  // Either of the two agents will do, so the run waits only for the one that is back sooner.
  if (first && fallback) waits.push([first, fallback].map(outageWait).reduce((a, b) => (a.until <= b.until ? a : b)));
  if (state.lastIterationAt !== undefined) {
    waits.push({
      until: state.lastIterationAt + limits.cooldown,
      reason: "cooldown",
      why: "the cooldown between iterations",
    });
  }
  return waits.filter((wait) => wait.until > now).sort((a, b) => b.until - a.until)[0];
}

export function isFirstLimited({ outages: { first } }: RunState, now: number): boolean {
  return first !== undefined && outageWait(first).until > now;
}

export function outageWait({ at, count, why, limited, resetsAt }: Outage): Wait {
  if (resetsAt !== undefined && resetsAt > at) return { until: resetsAt + RESET_MARGIN_MS, reason: "usage-limit", why };
  const first = limited && resetsAt === undefined ? FIRST_UNKNOWN_RESET_DELAY_MS : FIRST_DELAY_MS;
  const until = at + Math.min(first * 2 ** (count - 1), LONGEST_DELAY_MS);
  return { until, reason: limited ? "usage-limit" : "backoff", why };
}

function reserveWaits({ windows }: RunState, { reserve }: Limits): Wait[] {
  const percent = (share: number) => `${Math.round(share * 100)}%`;
  return windows
    .filter(({ used }) => reserve > 0 && used + reserve >= 1 - Number.EPSILON)
    .map(({ name, used, resetsAt }) => ({
      until: resetsAt + RESET_MARGIN_MS,
      reason: "reserve",
      why: `${percent(used)} of the ${name} allowance is used, and limits.reserve keeps ${percent(reserve)} for you`,
    }));
}

export function noteOutage({ outages }: RunState, of: keyof RunState["outages"], outage: Omit<Outage, "count">): void {
  const before = outages[of];
  outages[of] = { ...outage, count: before?.limited === outage.limited ? before.count + 1 : 1 };
}
