import { once } from "node:events";
import { createConnection } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { RunnerClient } from "../../../controller/runner-client/client.js";
import { MEMBER_PORT, type MemberLink } from "../../../wire/members.js";
import { SOCKET } from "../../../wire/paths.js";

/** A container that is killed may close no connection, so both ends ask whether the other is still there. */
export const KEEP_ALIVE_MS = 2_000;

const CONNECT_MS = 2_000;
const RETRY_MS = 100;

/**
 * Connects to a member's runner, and tries for `patience` milliseconds. Without a link it is worker 1, whose runner is
 * this very process: it is reached like any other, so that there is only one way to work.
 */
export async function connectMember(
  link: MemberLink | undefined,
  patience: number,
  signal?: AbortSignal,
): Promise<RunnerClient | undefined> {
  for (const deadline = Date.now() + patience; ; await sleep(RETRY_MS)) {
    const socket = link
      ? createConnection({
          host: link.address,
          port: MEMBER_PORT,
          noDelay: true,
          keepAlive: true,
          keepAliveInitialDelay: KEEP_ALIVE_MS,
        })
      : createConnection(SOCKET);
    const [outcome] = await Promise.allSettled([once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_MS) })]);
    socket.on("error", () => socket.destroy());
    if (outcome.status === "fulfilled") {
      if (link) socket.write(`${link.secret}\n`);
      return new RunnerClient({ stream: socket, explainLoss: () => ({}), close: async () => void socket.destroy() });
    }
    socket.destroy();
    if (Date.now() >= deadline || signal?.aborted) return undefined;
  }
}
