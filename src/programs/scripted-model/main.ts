// A scripted stand-in for the model APIs, as a program of its own: the demo and the tests run it in a container.
import { appendFileSync, readFileSync } from "node:fs";
import { createServer as createPlainServer } from "node:http";
import { createServer } from "node:https";
import { messageOf } from "../../base/errors.js";
import { MODEL_FILES, scriptSchema } from "../../wire/scripted-model.js";
import { sendError } from "./api.js";
import { type Handler, type ModelRequest, scriptedModel } from "./server.js";

let playing: { source: string; handler: Handler } | undefined;

function record(request: ModelRequest): void {
  appendFileSync(MODEL_FILES.requests, `${JSON.stringify(request)}\n`);
}

/** A changed script is played from its beginning. */
function currentHandler(): Handler {
  const source = readFileSync(MODEL_FILES.script, "utf8");
  if (playing?.source !== source) {
    playing = { source, handler: scriptedModel(scriptSchema.parse(JSON.parse(source)), record) };
  }
  return playing.handler;
}

const answer: Handler = async (request, response) => {
  try {
    await currentHandler()(request, response);
  } catch (error) {
    sendError(response, { status: 400, type: "invalid_request_error", message: messageOf(error) });
  }
};

// With a port, it stands in for a server on the user's machine, which speaks plain HTTP.
const { PLAIN_PORT } = process.env;
const tls = { cert: readFileSync(MODEL_FILES.cert), key: readFileSync(MODEL_FILES.key) };
const server = PLAIN_PORT ? createPlainServer(answer) : createServer(tls, answer);
server.listen(Number(PLAIN_PORT ?? 443), () => process.stdout.write("listening\n"));
