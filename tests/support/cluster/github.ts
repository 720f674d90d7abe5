// GitHub's stand-in as a host outside the cluster. It shares /srv with the test, and keeps its issues in a file there.
// While the file `down` has any content, it answers nothing but 503.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { createRepository } from "../github/git.js";
import { githubHandler } from "../github/server.js";
import { initialState, REPOSITORY } from "../github/state.js";

const read = (name: string) => (existsSync(`/srv/${name}`) ? readFileSync(`/srv/${name}`, "utf8") : "");
const state = initialState(read("token"), JSON.parse(read("issues") || "[]"));
const handle = githubHandler(state);
createRepository(state, REPOSITORY);

function saveIssues() {
  writeFileSync("/srv/issues.new", JSON.stringify(state.repositories[REPOSITORY].issues));
  renameSync("/srv/issues.new", "/srv/issues.json");
}

createServer({ cert: readFileSync("/srv/cert.pem"), key: readFileSync("/srv/key.pem") }, (request, response) =>
  read("down") ? response.writeHead(503).end() : handle(request, response),
)
  .on("request", (_, response) => response.on("close", saveIssues))
  .listen(443, () => console.log("listening"));
