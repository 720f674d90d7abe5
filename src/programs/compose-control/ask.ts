import { createConnection, type Socket } from "node:net";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { SandboxError } from "../../base/errors.js";
import { duration } from "../../base/format.js";
import { firstLine } from "../../base/lines.js";
import { type Request, refusalSchema } from "../../wire/requests.js";
import { RELAY } from "./serve.js";

export const START = "Start it: docker compose up -d --wait";
/** The longest answers are those that wait for a very large repository to be packed or checked out. */
const DEADLINE_MS = 30 * 60_000;
export const nothingSchema = z.object({});

/** Sends the runner a request. What follows its reply is left in the socket, which the caller must destroy. */
export async function open<T>(request: Request, schema: z.ZodType<T>, body?: Readable) {
  const socket: Socket = createConnection({ path: RELAY, allowHalfOpen: true });
  socket.on("error", () => socket.destroy()).write(`${JSON.stringify(request)}\n`);
  body?.pipe(socket);
  try {
    return { reply: await readReply(socket, schema), socket };
  } catch (error) {
    socket.destroy();
    body?.resume();
    throw error;
  }
}

export async function ask<T>(request: Request, schema: z.ZodType<T>, body?: Readable): Promise<T> {
  const { reply, socket } = await open(request, schema, body);
  socket.destroy();
  return reply;
}

export async function readReply<T>(socket: Socket, schema: z.ZodType<T>): Promise<T> {
  const line = await Promise.race([firstLine(socket), sleep(DEADLINE_MS, null, { ref: false })]);
  if (line === null) throw new SandboxError(`the runner has not answered in ${duration(DEADLINE_MS)}`);
  if (line === undefined) {
    throw new SandboxError("the agent's container does not answer", {
      remedy: START,
    });
  }
  const reply: unknown = JSON.parse(line);
  const refusal = refusalSchema.safeParse(reply).data;
  if (refusal) throw new SandboxError(refusal.error);
  return schema.parse(reply);
}
