import type { Claim } from "./format.js";

/** How long a claim holds once its runner has fallen silent. */
export const LAPSE_MS = 15 * 60_000;
/** A claim that has less than this left may be taken over before a renewal arrives. */
export const TAKEOVER_MS = 3 * 60_000;

/** Reads and writes one sandbox's claims on a tracker. */
export interface ClaimRecords {
  readonly holder: string;
  /** The claims by issue. One that cannot be read maps to undefined. */
  list(): Promise<Map<string, Claim | undefined>>;
  /** Makes or renews the claim. If another sandbox's claim prevents that, returns it. One that `yields` never does. */
  hold(issue: string, state: Claim["state"], yields?: (claim: Claim) => boolean): Promise<Claim | undefined>;
  /** Shows the claim on the issue, if `hold` does not. The claim holds without that. */
  show?(issue: string): Promise<void>;
  /** Ends the claim, if it is still this sandbox's. */
  release(issue: string): Promise<void>;
  /** Ends the claim, whoever's it is. */
  discard(issue: string): Promise<void>;
}

/** `now` is by the tracker's clock. */
export function hasLapsed(claim: Claim | undefined, now: number): boolean {
  return !claim || (claim.until ?? Infinity) <= now;
}

export function freshClaim(holder: string, state: Claim["state"], now: number): Claim {
  return { state, holder, until: state === "done" ? undefined : now + LAPSE_MS };
}
