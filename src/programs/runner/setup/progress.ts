import { rmSync } from "node:fs";
import { duration } from "../../../base/format.js";
import { SETUP_FILE } from "../../../wire/setup-status.js";
import type { Log } from "../member/context.js";
import { fitsOnDisk } from "../monitor/disk.js";
import { store } from "../store.js";

const HEARTBEAT_MS = 20_000;

/** Shows a step in `status` while it runs, and in the journal that it is still running. */
export async function showingProgress<T>(log: Log, step: string, work: () => Promise<T>): Promise<T> {
  const started = Date.now();
  fitsOnDisk(() => store(SETUP_FILE, { v: 1, step, startedAt: new Date(started).toISOString() }));
  const heartbeat = setInterval(() => {
    log.notice("info", `setup: ${step} is still running (${duration(Date.now() - started)})`);
  }, HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    clearSetupStatus();
  }
}

export function clearSetupStatus(): void {
  rmSync(SETUP_FILE, { force: true });
}
