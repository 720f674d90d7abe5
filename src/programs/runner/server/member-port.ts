import { timingSafeEqual } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { Duplex, PassThrough } from "node:stream";
import { MEMBER_PORT } from "../../../wire/members.js";
import { STATE } from "../../../wire/paths.js";
import { KEEP_ALIVE_MS } from "../crew/link.js";
import { replaceFile } from "../store.js";

// Agents can reach this port, so nothing is served before the secret, which only root can read.

const SECRET_FILE = `${STATE}/member-secret`;
const SECRET_MS = 5_000;
const MOST_CONNECTIONS = 256;

export function saveSecret(secret: string): void {
  replaceFile(SECRET_FILE, `${secret}\n`);
}

export function listenForCoordinator(serve: (connection: Duplex) => void): void {
  const server = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS }, (socket) => {
    socket.on("error", () => socket.destroy());
    admit(socket, () => serve(Duplex.from({ readable: socket.pipe(new PassThrough()), writable: socket })));
  });
  server.maxConnections = MOST_CONNECTIONS;
  server.listen(MEMBER_PORT);
}

function admit(socket: Socket, onAdmitted: () => void): void {
  if (!existsSync(SECRET_FILE)) return void socket.destroy();
  const secret = readFileSync(SECRET_FILE);
  const timer = setTimeout(() => socket.destroy(), SECRET_MS);
  socket.on("readable", function read() {
    const given: Buffer | null = socket.read(secret.length);
    if (!given) return;
    clearTimeout(timer);
    socket.off("readable", read);
    if (given.length === secret.length && timingSafeEqual(given, secret)) onAdmitted();
    else socket.destroy();
  });
}
