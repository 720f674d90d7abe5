import { Duplex } from "node:stream";
import { adoptOwner } from "../mounted.js";
import { type Handlers, serveConnection } from "./http2.js";
import { readHandlers } from "./read-handlers.js";

/** Answers one controller on stdin and stdout. It starts no run, so it may run beside the main process or without it. */
export async function serveReader(more: Handlers): Promise<void> {
  adoptOwner();
  process.stdin.once("end", () => process.exit(0));
  await serveConnection(Duplex.from({ readable: process.stdin, writable: process.stdout }), {
    ...readHandlers,
    ...more,
  });
  process.exit(0);
}
