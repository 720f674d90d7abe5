// The stand-in as a container's program. Tests read and change its state through a port on its own loopback.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { createRepository } from "./git.js";
import { githubHandler } from "./server.js";
import { initialState, REPOSITORY } from "./state.js";

const state = initialState(process.env.TOKEN);
for (const name of Object.keys(state.repositories)) createRepository(state, name);

createServer(async (request, response) => {
  if (request.method === "PUT") {
    const { list, entries } = JSON.parse(await text(request));
    const pull = state.repositories[REPOSITORY].issues.findLast((issue) => issue.pull);
    const owner = list === "workflowRuns" ? state : pull;
    owner[list] = [...(owner[list] ?? []), ...entries];
  }
  if (request.method === "POST") Object.assign(state, JSON.parse(await text(request)));
  response.end(JSON.stringify(state));
}).listen(8080, "127.0.0.1");

const tls = { cert: readFileSync("/srv/cert.pem"), key: readFileSync("/srv/key.pem") };
createTlsServer(tls, githubHandler(state)).listen(443, () => console.log("listening"));
