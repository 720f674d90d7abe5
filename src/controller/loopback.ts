import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { hasCode, messageOf, SandboxError } from "../base/errors.js";
import { LOOPBACK_ADDRESSES } from "../wire/ports.js";

/** `close` also ends the connections that are open. */
export type Listener = { port: number; close(): void };

/**
 * Listens on a port of this machine's loopback, or with 0 on any that is free. It takes the port on both addresses of
 * `localhost`, or a browser could reach another program under the same URL. `remedy` says how to choose another port.
 */
export async function listenOnLoopback(
  wanted: number,
  onConnection: (socket: Socket) => void,
  remedy: string,
): Promise<Listener> {
  const servers: Server[] = [];
  const sockets = new Set<Socket>();
  const accept = (socket: Socket) => {
    sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
    onConnection(socket);
  };
  const close = () => {
    for (const server of servers) server.close();
    for (const socket of sockets) socket.destroy();
  };

  let port = wanted;
  for (const host of LOOPBACK_ADDRESSES) {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, accept);
    try {
      await once(server.listen(port, host), "listening");
    } catch (cause) {
      const lacksIpv6 = servers.length > 0 && hasCode(cause, "EADDRNOTAVAIL", "EAFNOSUPPORT");
      if (lacksIpv6) break;
      close();
      throw new SandboxError(whyNot(port, cause), { cause, remedy });
    }
    servers.push(server);
    const address = server.address();
    if (typeof address === "object" && address) port = address.port;
  }
  return { port, close };
}

function whyNot(port: number, cause: unknown): string {
  if (hasCode(cause, "EADDRINUSE")) return `port ${port} of this machine is taken by another program`;
  if (hasCode(cause, "EACCES")) return `your user may not listen on port ${port} of this machine`;
  return `cannot listen on port ${port} of this machine: ${messageOf(cause)}`;
}
