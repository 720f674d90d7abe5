import fc from "fast-check";

export const FAULTS = ["agent", "runner", "postgres", "proxy", "container", "controller", "engine", "disk"] as const;
/** With several workers, `runner` and `container` are the coordinator's, and these come too. */
const MEMBER_FAULTS = ["worker", "checker"] as const;
export const MOMENTS = ["start-up", "setup", "agent", "checks", "recording", "fetching"] as const;

export type Fault = (typeof FAULTS | typeof MEMBER_FAULTS)[number];
export type Moment = (typeof MOMENTS)[number];

/** `share` is how far into its phase the fault comes, from 0 to 1. */
export type Round = { number: number; fault: Fault; moment: Moment; share: number; workers: number };

/** The phases in which there is such a thing to kill. */
function momentsOf(fault: Fault): readonly Moment[] {
  if (fault === "agent") return ["agent"];
  return fault === "postgres" ? MOMENTS.slice(1) : MOMENTS;
}

export function faultsFor(workers: number): Fault[] {
  return [...FAULTS, ...(workers > 1 ? MEMBER_FAULTS : [])];
}

/** The rounds of each sandbox: every fault once, in a random order. More rounds extend the plan of fewer. */
export function planRounds(seed: number, count: number, workers = 1): Round[][] {
  const faults = faultsFor(workers);
  const dice = fc.noBias(fc.nat(999));
  const throws = fc.sample(dice, { seed, numRuns: 3 * (count + faults.length) });
  const random = () => throws.shift() / 1000;
  const sandboxes: Round[][] = [];
  for (let planned = 0; planned < count; planned += faults.length) {
    const shuffled = faults.map((fault) => ({ fault, rank: random() })).sort((a, b) => a.rank - b.rank);
    const rounds = shuffled.map(({ fault }, index) => {
      const moments = momentsOf(fault);
      const moment = moments[Math.floor(random() * moments.length)];
      return { number: planned + index + 1, fault, moment, share: random(), workers };
    });
    // A sandbox is made only once, so every other one meets its first fault while that goes on.
    if (sandboxes.length % 2 === 1 && momentsOf(rounds[0].fault).includes("start-up")) rounds[0].moment = "start-up";
    sandboxes.push(rounds.slice(0, count - planned));
  }
  return sandboxes;
}
