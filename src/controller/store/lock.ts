import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { hasCode, messageOf, SandboxError } from "../../base/errors.js";
import { type Repository, sandboxFolder } from "../../git/repository.js";

/** Lock `containers` to make, stop or remove them, and `volumes` to fetch from them. Take the two in this order. */
type Subject = "containers" | "volumes";

/** The lock of a command that was killed is taken over after this long. */
const STALE_MS = 10_000;
const RETRY_MS = 100;
/** This is longer than the deadline of an image build. */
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
  return holding(join(folder, subject), work, { name, minutes: DEADLINE_MINUTES, onWait });
}

class Locked extends Error {}

/** For work that can be tried again later. It gives undefined at once where another command has the lock. */
export function ifUnlocked<T>(
  sandbox: { repository: Repository; name: string },
  subject: Subject,
  work: () => Promise<T>,
): Promise<T | undefined> {
  return withLock(sandbox, subject, work, () => Promise.reject(new Locked())).catch((error: unknown) => {
    if (error instanceof Locked) return undefined;
    throw error;
  });
}

/** Makes short changes to one folder take turns. */
export async function whileLocked<T>(folder: string, work: () => Promise<T>): Promise<T> {
  await mkdir(folder, { recursive: true });
  return holding(folder, work, { name: folder, minutes: 2 });
}

type Waiting = { name: string; minutes: number; onWait?: (() => unknown) | undefined };

async function holding<T>(path: string, work: () => Promise<T>, { name, minutes, onWait }: Waiting): Promise<T> {
  // A laptop that sleeps may lose the lock. Every step can be repeated, so going on is safer than failing half-way.
  let isLost = false;
  const options = { realpath: false, stale: STALE_MS, update: 2_000, onCompromised: () => (isLost = true) };
  const retries = { retries: (minutes * 60_000) / RETRY_MS, factor: 1, minTimeout: RETRY_MS };
  const release = await lockfile.lock(path, options).catch(async (cause: unknown) => {
    if (!hasCode(cause, "ELOCKED")) throw new SandboxError(`cannot lock ${path}`, { cause, detail: messageOf(cause) });
    await onWait?.();
    return lockfile.lock(path, { ...options, retries }).catch((cause: unknown) => {
      const remedy = "End it, and try again.";
      throw new SandboxError(`another command has been busy with ${name} for ${minutes} minutes`, { cause, remedy });
    });
  });
  try {
    return await work();
  } finally {
    if (!isLost) await release();
  }
}
