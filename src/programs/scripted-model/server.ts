import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Script } from "../../wire/scripted-model.js";
import { type Api, sendError, sendJson } from "./api.js";
import { converse, invokeModel } from "./bedrock.js";
import { chat } from "./chat.js";
import { generateContent } from "./generate-content.js";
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

/** By the end of the path, since each provider has its own base. */
const APIS: [RegExp, Api][] = [
  [/\/v1\/messages$/, messages],
  [/\/v1\/responses$/, responses],
  [/\/v1\/chat\/completions$/, chat],
  [/\/v1beta\/models/, generateContent],
  [/^\/model\/.*\/invoke(-with-response-stream)?$/, invokeModel],
  [/^\/model\/.*\/converse(-stream)?$/, converse],
];

/** What `up` sends to learn, at no cost, whether the credential is accepted. */
const CREDENTIAL_PROOF = "{}";

const FIXED_ANSWERS: [RegExp, unknown][] = [
  [/\/v1(beta)?\/models$/, { object: "list", data: [], models: [], has_more: false }],
  [/\/v1\/messages\/count_tokens$|:countTokens$/, { input_tokens: 1, totalTokens: 1 }],
  [/^\/api\/claude_code\/policy_limits$/, { restrictions: {} }],
];

const WRONG_KEY = { status: 401, type: "authentication_error", message: "Invalid credential" };

export function scriptedModel(script: Script, record: (request: ModelRequest) => void): Handler {
  const stepFor = player(script);

  return async (request, response) => {
    const { method = "GET", url = "/", headers } = request;
    const path = url.replace(/\?.*/, "");
    const body = await text(request);
    const authorized = script.key === undefined || [script.key].flat().some((key) => carriesOnly(key, headers));
    const [, api] = APIS.find(([pattern]) => pattern.test(path)) ?? [];
    const [, fixed] = FIXED_ANSWERS.find(([pattern]) => pattern.test(path)) ?? [];
    const isAsking = authorized && method === "POST" && !fixed && body !== CREDENTIAL_PROOF;
    const question = isAsking ? api?.question(JSON.parse(body), path) : undefined;
    // A request for a title, or a probe of the quota, is not part of the script.
    const aside = !question || (question.tools.length === 0 && (api !== responses || !question.streamed));
    record({ time: Date.now(), method, path, headers, authorized, question: aside ? undefined : question });

    const refuse = (status: number, type: string, message: string) =>
      sendError(response, { status, type, message }, {}, api);
    if (!authorized) return sendError(response, api?.wrongKey ?? WRONG_KEY, {}, api);
    if (fixed) return sendJson(response, 200, fixed);
    if (!api || method !== "POST") return refuse(404, "not_found_error", "The scripted model has no such route");
    if (!question) return refuse(400, "invalid_request_error", "model: Field required");

    const step = aside ? { text: "OK", usage: { input: 1, output: 1 } } : stepFor(question);
    if (!step) return refuse(400, "invalid_request_error", "The scripted model has no conversation for this prompt");
    if (!step.error) return api.reply(response, step, question);
    const { final, retryAfter } = step.error;
    const advice = { ...(final && { "x-should-retry": "false" }), ...(retryAfter && { "retry-after": retryAfter }) };
    sendError(response, step.error, advice, api);
  };
}

/** A placeholder beside the real key is refused too: the proxy should have taken it out. */
function carriesOnly(key: string, headers: IncomingHttpHeaders): boolean {
  const wanted = { authorization: `Bearer ${key}`, "x-api-key": key, "x-goog-api-key": key };
  const sent = Object.entries(wanted).filter(([name]) => headers[name] !== undefined);
  return sent.length > 0 && sent.every(([name, value]) => headers[name] === value);
}
