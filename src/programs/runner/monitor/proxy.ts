import { once } from "node:events";
import { createConnection } from "node:net";
import { messageOf } from "../../../base/errors.js";
import { PROXY_HOST, PROXY_PORT } from "../../../egress/access-log.js";

const DEADLINE_MS = 3_000;

/** To a program inside, a dead proxy looks like any network error. Names it where that is the cause. */
export async function proxyFault(): Promise<string | undefined> {
  const socket = createConnection({ host: PROXY_HOST, port: PROXY_PORT });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(DEADLINE_MS) });
    return undefined;
  } catch (error) {
    const reason = error instanceof Error && error.name === "AbortError" ? "no answer" : messageOf(error);
    return `proxy down (${reason}), which \`sandbox up\` repairs`;
  } finally {
    socket.destroy();
  }
}
