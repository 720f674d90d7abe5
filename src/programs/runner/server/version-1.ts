import { once } from "node:events";
import { createConnection } from "node:net";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { firstLine } from "../../../base/lines.js";
import { SOCKET } from "../../../wire/paths.js";
import { type Params, REQUESTS, type Reply, type RequestName } from "../../../wire/requests.js";
import type { Exchange, Handlers } from "./http2.js";

// A run that an earlier release started goes on under that release's runner. It speaks version 1 of the protocol: a
// connection for each request, with one line of JSON each way. These handlers pass requests on to it.

const refusalSchema = z.object({ error: z.string() });

export const version1Handlers: Handlers = {
  state: forward("state"),
  stop: forward("stop"),
  follow: forward("follow"),
  notify: forward("notify"),
  backlog: forward("backlog"),
};

function forward<Name extends RequestName>(name: Name) {
  return async (params: Params<Name>, { thenSend }: Exchange): Promise<Reply<Name>> => {
    const socket = createConnection(SOCKET);
    await once(socket, "connect");
    socket.on("error", () => socket.destroy()).write(`${JSON.stringify({ ...params, ask: name })}\n`);
    const line = await firstLine(socket);
    if (line === undefined) throw new SandboxError("the runner ended without an answer");
    const reply: unknown = JSON.parse(line);
    const refusal = refusalSchema.safeParse(reply).data;
    if (refusal) throw new SandboxError(refusal.error);
    if (name === "follow") thenSend((output, signal) => pipeline(socket, output, { end: false, signal }));
    else socket.destroy();
    return REQUESTS[name].reply.parse(reply);
  };
}
