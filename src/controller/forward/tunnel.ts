import type { Socket } from "node:net";
import { finished } from "node:stream/promises";
import type { Download, RunnerClient } from "../runner-client/client.js";

/**
 * Carries a local connection to a port of the runner's member, as one stream of the runner's connection. It resolves
 * once the server has accepted, or with false where nothing listens, and the socket is then still the caller's.
 */
export async function openTunnel(runner: RunnerClient, port: number, socket: Socket): Promise<boolean> {
  const tunnel = await runner.download("tunnel", { port }, { upload: socket });
  if (!tunnel.reply.found) {
    tunnel.close();
    return false;
  }
  // A socket that has ended in both directions may have left bytes in the stream, which then closes by itself.
  finished(socket).catch(tunnel.close);
  passReply(tunnel, socket).catch(() => {
    tunnel.close();
    reset(socket);
  });
  return true;
}

async function passReply({ body, finish, closed }: Download<unknown>, socket: Socket): Promise<void> {
  body.pipe(socket, { end: false });
  await finished(body);
  await finish();
  socket.end();
  await closed;
  socket.destroySoon();
}

/** Ends a connection so that its client sees an error, and cannot take a part of an answer for the whole. */
export function reset(socket: Socket): void {
  socket.write("", () => socket.destroyed || socket.resetAndDestroy());
}
