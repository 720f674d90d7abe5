import { existsSync, readFileSync } from "node:fs";

// The kernel enforces the container's limits in silence, but counts. The paths are those of cgroup v2 and v1.
const LIMITS = [
  {
    hits: outOfMemoryKills,
    // A full cache looks the same as full memory, so only the kills tell.
    isReached: () => false,
    cause: "the sandbox ran out of memory (raise resources.memory)",
  },
  {
    hits: () => read(["pids.events", "pids/pids.events"], /^max (\d+)/m),
    isReached: () =>
      read(["pids.current", "pids/pids.current"]) >= 0.9 * (read(["pids.max", "pids/pids.max"]) || Infinity),
    cause: "the sandbox ran out of processes (raise resources.pids)",
  },
];

const LOOK_MS = 1_000;
/** An agent can learn from a test suite that was killed, and run it with fewer workers. A runaway does not. */
const LOOKS_ALLOWED = 2;

export type LimitWatch = {
  /** Names the limit that has been hit since the watch began, if any. */
  cause(): string | undefined;
  /** Whether a limit is hit again and again, or is sat at. Ask at least once a second. */
  isRunaway(): boolean;
};

export function watchLimits(): LimitWatch {
  const watched = LIMITS.map((limit) => {
    const before = limit.hits();
    return { ...limit, before, last: before };
  });
  let lookedAt = performance.now();
  let strained = 0;
  return {
    cause: () => watched.find(({ hits, before }) => hits() > before)?.cause,
    isRunaway() {
      if (performance.now() - lookedAt >= LOOK_MS) {
        lookedAt = performance.now();
        for (const limit of watched) {
          const hits = limit.hits();
          if (hits > limit.last || (hits > limit.before && limit.isReached())) strained += 1;
          limit.last = hits;
        }
      }
      return strained > LOOKS_ALLOWED;
    },
  };
}

/** Since the container started. */
export function outOfMemoryKills(): number {
  return read(["memory.events", "memory/memory.oom_control"], /^oom_kill (\d+)/m);
}

function read(names: string[], pattern = /^(\d+)/): number {
  const file = names.map((name) => `/sys/fs/cgroup/${name}`).find((path) => existsSync(path));
  return file ? Number(pattern.exec(readFileSync(file, "utf8"))?.[1] ?? 0) : 0;
}
