import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Script } from "../../wire/scripted-model.js";
import { type Api, sendError, sendJson } from "./api.js";
import { messages } from "./messages.js";
import { player, type Question } from "./player.js";
import { responses } from "./responses.js";

/** A request, as the model saw it. */
export type ModelRequest = {
  /** Milliseconds since the epoch. */
  time: number;
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  authorized: boolean;
  /** Set where it was a turn of a conversation. */
  question?: Question;
};

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const APIS = new Map<string, Api>([
  ["/v1/messages", messages],
  ["/v1/responses", responses],
]);

/** What `up` sends to learn, at no cost, whether the credential is accepted. */
const CREDENTIAL_PROOF = "{}";

const FIXED_ANSWERS = new Map<string, unknown>([
  ["/v1/models", { object: "list", data: [], models: [], has_more: false }],
  ["/v1/messages/count_tokens", { input_tokens: 1 }],
  ["/api/claude_code/policy_limits", { restrictions: {} }],
]);

export function scriptedModel(script: Script, record: (request: ModelRequest) => void): Handler {
  const stepFor = player(script);

  return async (request, response) => {
    const { method = "GET", url = "/", headers } = request;
    const path = url.replace(/\?.*/, "");
    const body = await text(request);
    const authorized = carriesOnly(script.key, headers);
    const api = authorized && method === "POST" ? APIS.get(path) : undefined;
    const question = body === CREDENTIAL_PROOF ? undefined : api?.question(JSON.parse(body));
    // A request for a title, or a probe of the quota, is not part of the script.
    const aside = !question || (question.tools.length === 0 && (api === messages || !question.streamed));
    record({ time: Date.now(), method, path, headers, authorized, question: aside ? undefined : question });

    const refuse = (status: number, type: string, message: string) => sendError(response, { status, type, message });
    if (!authorized) return refuse(401, "authentication_error", "Invalid credential");
    if (FIXED_ANSWERS.has(path)) return sendJson(response, 200, FIXED_ANSWERS.get(path));
    if (!api) return refuse(404, "not_found_error", "The scripted model has no such route");
    if (!question) return refuse(400, "invalid_request_error", "model: Field required");

    const step = aside ? { text: "OK", usage: { input: 1, output: 1 } } : stepFor(question);
    if (!step) return refuse(400, "invalid_request_error", "The scripted model has no conversation for this prompt");
    if (step.error) return sendError(response, step.error, step.error.final ? { "x-should-retry": "false" } : {});
    api.reply(response, step, question);
  };
}

/** A placeholder beside the real key is refused too: the proxy should have taken it out. */
function carriesOnly(key: string, headers: IncomingHttpHeaders): boolean {
  const { authorization, "x-api-key": apiKey } = headers;
  if (authorization === undefined) return apiKey === key;
  return authorization === `Bearer ${key}` && (apiKey ?? key) === key;
}
