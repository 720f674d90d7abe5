import { existsSync, readFileSync } from "node:fs";

// The kernel enforces the container's limits in silence, but counts. The paths are those of cgroup v2 and v1.
const LIMITS = [
  {
    hits: outOfMemoryKills,
    // A full page cache looks the same as full memory, so only the kills are counted.
    isReached: () => false,
    cause: "the sandbox ran out of memory (raise resources.memory)",
  },
  {
    hits: () => readCgroup(["pids.events", "pids/pids.events"], /^max (\d+)/m),
    isReached: () =>
      readCgroup(["pids.current", "pids/pids.current"]) >=
      0.9 * (readCgroup(["pids.max", "pids/pids.max"]) || Infinity),
    cause: "the sandbox ran out of processes (raise resources.pids)",
  },
];

const SAMPLE_MS = 1_000;
/** An agent can learn from a test suite that was killed, and run it with fewer workers. A runaway does not. */
const MAX_STRAINED_SAMPLES = 2;

export function watchLimits() {
  const watched = LIMITS.map((limit) => {
    const before = limit.hits();
    return { ...limit, before, last: before };
  });
  let sampledAt = performance.now();
  let strained = 0;
  return {
    /** Names the limit that has been hit since the watch began, if any. */
    cause: () => watched.find(({ hits, before }) => hits() > before)?.cause,
    /** Whether the processes keep hitting a limit, or stay at it. Call this at least once a second. */
    isRunaway() {
      if (performance.now() - sampledAt >= SAMPLE_MS) {
        sampledAt = performance.now();
        for (const limit of watched) {
          const hits = limit.hits();
          if (hits > limit.last || (hits > limit.before && limit.isReached())) strained += 1;
          limit.last = hits;
        }
      }
      return strained > MAX_STRAINED_SAMPLES;
    },
  };
}

/** How many processes the kernel has killed for lack of memory since the container started. */
export function outOfMemoryKills(): number {
  return readCgroup(["memory.events", "memory/memory.oom_control"], /^oom_kill (\d+)/m);
}

function readCgroup(names: string[], pattern = /^(\d+)/): number {
  const file = names.map((name) => `/sys/fs/cgroup/${name}`).find((path) => existsSync(path));
  return file ? Number(pattern.exec(readFileSync(file, "utf8"))?.[1] ?? 0) : 0;
}
