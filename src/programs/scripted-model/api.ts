import type { ServerResponse } from "node:http";
import type { Step } from "../../wire/scripted-model.js";
import type { Question } from "./player.js";

/** One vendor's way to ask a model. */
export interface Api {
  question(body: unknown, path: string): Question;
  reply(response: ServerResponse, step: Step, question: Question): void;
  errorBody?(error: Failure): unknown;
  /** How it refuses a wrong key, if not with a 401. */
  wrongKey?: Failure;
}

type Failure = NonNullable<Step["error"]>;

export type Headers = Record<string, string | number>;

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: Headers = {}): void {
  response.writeHead(status, { ...headers, "content-type": "application/json" }).end(JSON.stringify(body));
}

/** Sends an error as the API does, or else in a shape that the clients of Anthropic and OpenAI both understand. */
export function sendError(response: ServerResponse, error: Failure, headers?: Headers, api?: Api): void {
  const { status, type, message } = error;
  sendJson(
    response,
    status,
    api?.errorBody?.(error) ?? { type: "error", error: { type, code: type, message } },
    headers,
  );
}

/** Sends server-sent events. Each is named by its `type`, if it has one, and a string is sent as it is. */
export function sendEvents(response: ServerResponse, events: (object | string)[], step: Step, headers?: Headers): void {
  const chunks = events.map((event) => {
    if (typeof event === "string") return `data: ${event}\n\n`;
    return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  });
  sendStream(response, chunks, step, { ...headers, "content-type": "text/event-stream" });
}

export function sendStream(response: ServerResponse, chunks: (string | Buffer)[], step: Step, headers: Headers): void {
  response.writeHead(200, headers);
  for (const chunk of step.stall ? chunks.slice(0, 1) : chunks) response.write(chunk);
  if (!step.stall) response.end();
}

/** The Unix time this many seconds from now. */
export function inSeconds(seconds: number): number {
  return Math.ceil(Date.now() / 1000 + seconds);
}
