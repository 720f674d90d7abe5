import { execa } from "execa";
import { planAgentImage } from "../src/image/plan.js";
import type { Row } from "./part.js";

export function median(samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  if (low === undefined || high === undefined) throw new Error("nothing was measured");
  return (low + high) / 2;
}

/** In milliseconds, as all times here are. */
export async function timed(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** What one turn of a contestant measured, by name. */
export type Sample = Record<string, number>;

/**
 * Lets the contestants take turns, so that a change in the machine's load meets them all, and gives the median of
 * each named measurement. A first round warms the caches and does not count.
 */
export async function interleave(rounds: number, contestants: (() => Promise<Sample>)[]) {
  const samples = new Map<string, number[]>();
  for (let round = 0; round <= rounds; round++) {
    for (const contestant of contestants) {
      const measured = Object.entries(await contestant());
      if (round > 0) for (const [name, value] of measured) samples.set(name, [...(samples.get(name) ?? []), value]);
    }
  }
  return (name: string) => median(samples.get(name) ?? []);
}

/** The same contestant, with `name.` before the names of its measurements. */
export function named(name: string, turn: () => Promise<Sample>): () => Promise<Sample> {
  return async () => Object.fromEntries(Object.entries(await turn()).map(([key, value]) => [`${name}.${key}`, value]));
}

/** The tag of a template's image. The first `up` with that template builds it. */
export async function templateImage(template: string): Promise<string> {
  return (await planAgentImage({ template, layers: [], packages: [] })).tag;
}

/** The contestant that measures the unit: one bare `docker run --rm IMAGE true`, the median of three back to back. */
export async function bareRun(): Promise<{ unit: number }> {
  const image = await templateImage("node-24");
  const times: number[] = [];
  while (times.length < 3) times.push(await timed(() => execa("docker", ["run", "--rm", image, "true"])));
  return { unit: median(times) };
}

/** Today's code may take this many times as long as the release. */
export const MOST_TIMES_RELEASE = 1.1;
/** A start has more room, because it also makes the checker. */
export const MOST_START_TIMES_RELEASE = 1.25;

/** A row for our time, as a ratio to the time that a peer took in the same run. */
export function beside(what: string, ms: number, peer: string, peerMs: number, atMost?: number): Row {
  const detail = `${Math.round(ms)} ms; ${peer} ${Math.round(peerMs)} ms`;
  return { what, figure: ms / peerMs, unit: `× ${peer}`, atMost, detail };
}

/** A row for a time, as a ratio to the unit. It is there for comparison, and has no target. */
export function inUnits(what: string, ms: number, unit: number): Row {
  return {
    what,
    figure: ms / unit,
    unit: "units",
    detail: `${Math.round(ms)} ms; unit ${Math.round(unit)} ms`,
  };
}
