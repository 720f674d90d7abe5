import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createConnection, type Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { hasCode, ifPresent } from "../../../base/errors.js";
import { LOOPBACK_ADDRESSES, portSchema } from "../../../wire/ports.js";
import type { Handlers } from "./http2.js";

/** Besides a refusal, these are what a container without IPv6 says of ::1. */
const NOBODY_THERE = ["ECONNREFUSED", "EADDRNOTAVAIL", "ENETUNREACH", "EAFNOSUPPORT"];

/** A listening socket in /proc/net/tcp or tcp6, on any address, on 127.0.0.1 (also mapped into IPv6) or on ::1. */
const LISTENER = /^ *\d+: (?:0+|(?:0{16}FFFF0000)?0100007F|0{24}01000000):([\dA-F]{4}) \S+ 0A /gm;

/** The requests behind `sandbox forward`. Only the controller may make them. */
export const portHandlers = {
  ports: async () => ({ ports: await listeningPorts() }),
  async tunnel({ port }, { upload, thenSend, signal }) {
    const socket = await connectToLoopback(port);
    if (!socket) return { found: false };
    socket.on("error", () => socket.destroy());
    // After both directions have ended, the socket may still have bytes to write, and closes by itself.
    const release = () => (socket.readableEnded && !upload.readableAborted) || socket.destroy();
    if (signal.aborted) release();
    else signal.addEventListener("abort", release);
    thenSend((output) => join(socket, upload, output));
    return { found: true };
  },
} satisfies Handlers;

/** It reads the kernel's table, because a trial connection would use up a debugger that waits for just one. */
async function listeningPorts(): Promise<number[]> {
  const tables = await Promise.all(["tcp", "tcp6"].map((name) => ifPresent(readFile(`/proc/net/${name}`, "utf8"))));
  const ports = [...tables.join("\n").matchAll(LISTENER)].map(([, hex = ""]) => Number.parseInt(hex, 16));
  return [...new Set(ports)].filter((port) => portSchema.safeParse(port).success).sort((a, b) => a - b);
}

async function connectToLoopback(port: number): Promise<Socket | undefined> {
  for (const host of LOOPBACK_ADDRESSES) {
    const socket = createConnection({ host, port, allowHalfOpen: true, noDelay: true });
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      if (!hasCode(error, ...NOBODY_THERE)) throw error;
    }
  }
  return undefined;
}

/** Resolves when the server has sent all that it will. The other direction may go on after that. */
async function join(socket: Socket, upload: Readable, output: Writable): Promise<void> {
  upload.pipe(socket).pipe(output, { end: false });
  await finished(socket, { writable: false });
  // The reply is complete, so only a reset can tell the client that the server no longer reads.
  socket.once("error", () => output.destroy());
}
