import { once } from "node:events";
import { INTERRUPTED } from "./command.js";

/** For a command that serves: says that it is ready, waits for Ctrl-C, and then closes the server. */
export async function untilInterrupted(server: { close(): Promise<void> }, announce: () => unknown): Promise<void> {
  await Promise.all([once(process, "SIGINT"), announce()]);
  process.exitCode = INTERRUPTED;
  await server.close();
}
