import type { ServerResponse } from "node:http";
import type { Step } from "../../wire/scripted-model.js";
import type { Question } from "./player.js";

/** One vendor's way to ask a model. */
export interface Api {
  question(body: unknown): Question;
  reply(response: ServerResponse, step: Step, question: Question): void;
}

export type Headers = Record<string, string | number>;

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: Headers = {}): void {
  response.writeHead(status, { ...headers, "content-type": "application/json" }).end(JSON.stringify(body));
}

/** Sends an error in a shape that the clients of both APIs understand. */
export function sendError(response: ServerResponse, error: NonNullable<Step["error"]>, headers?: Headers): void {
  const { status, type, message } = error;
  sendJson(response, status, { type: "error", error: { type, code: type, message } }, headers);
}

export function sendEvents(response: ServerResponse, events: { type: string }[], step: Step, headers?: Headers): void {
  response.writeHead(200, { ...headers, "content-type": "text/event-stream" });
  for (const event of step.stall ? events.slice(0, 1) : events) {
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  }
  if (!step.stall) response.end();
}

/** The Unix time this many seconds from now. */
export function inSeconds(seconds: number): number {
  return Math.ceil(Date.now() / 1000 + seconds);
}
