import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { hasCode, SandboxError } from "../../base/errors.js";
import type { Repository } from "../../git/repository.js";
import { sandboxFolder } from "../../git/repository.js";

/** `containers`: making, stopping or removing them. `volumes`: fetching from them. Taken in this order. */
type Subject = "containers" | "volumes";

/** A command that was killed holds its lock for this long. */
const STALE_MS = 10_000;
/** Above the deadline of an image build. */
const DEADLINE_MINUTES = 90;

/** Makes the commands on one sandbox take turns. */
export async function withLock<T>(
  { repository, name }: { repository: Repository; name: string },
  subject: Subject,
  work: () => Promise<T>,
  onWait?: () => unknown,
): Promise<T> {
  const folder = sandboxFolder(repository, name);
  await mkdir(folder, { recursive: true });
  const path = join(folder, subject);
  // A laptop that sleeps may lose the lock. Every step can be repeated, so going on is safer than failing half-way.
  let isLost = false;
  const options = { realpath: false, stale: STALE_MS, update: 2_000, onCompromised: () => (isLost = true) };

  const deadline = Date.now() + DEADLINE_MINUTES * 60_000;
  for (let attempt = 0; Date.now() < deadline; attempt++) {
    const release = await lockfile.lock(path, options).catch((error: unknown) => {
      if (!hasCode(error, "ELOCKED")) throw error;
    });
    if (release) {
      try {
        return await work();
      } finally {
        if (!isLost) await release();
      }
    }
    if (attempt === 0) await onWait?.();
    await sleep(100);
  }
  throw new SandboxError(`another command has been busy with ${name} for ${DEADLINE_MINUTES} minutes`, {
    remedy: "End it, and try again.",
  });
}
