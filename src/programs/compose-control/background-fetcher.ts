import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { FOLDER } from "./plan.js";

/**
 * Starts the process that brings a run's commits into the repository after the shell has gone. It has to start as
 * root, before the run does, so it is told the run's number afterwards. Told none, or 0, it ends.
 */
export function startBackgroundFetcher(): (run: number) => void {
  const containerLog = openSync("/proc/1/fd/2", "a");
  const keeper = spawn(process.execPath, [`${FOLDER}/control.mjs`, "keep"], {
    detached: true,
    stdio: ["pipe", "ignore", containerLog],
  });
  closeSync(containerLog);
  keeper.unref();
  // One that has failed says why in the container's log.
  keeper.stdin?.on("error", () => keeper.stdin?.destroy());
  return (run) => keeper.stdin?.end(String(run));
}
