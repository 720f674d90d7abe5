// The stand-ins as a container's program. Tests read and change the state through a port on its own loopback.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { initialState } from "../github/state.js";
import { trackersHandler } from "./server.js";

const state = initialState(process.env.TOKEN);

createServer(async (request, response) => {
  if (request.method === "POST") Object.assign(state, JSON.parse(await text(request)));
  response.end(JSON.stringify(state));
}).listen(8080, "127.0.0.1");

const tls = { cert: readFileSync("/srv/cert.pem"), key: readFileSync("/srv/key.pem") };
const handler = trackersHandler(state, () => readFileSync("/srv/linear.graphql", "utf8"));
createTlsServer(tls, handler).listen(8443);
createTlsServer(tls, handler).listen(443, () => console.log("listening"));
