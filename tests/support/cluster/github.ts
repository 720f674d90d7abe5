// GitHub's stand-in as a host outside the cluster. It shares /srv with the test, and keeps its issues in a file there.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { createRepository } from "../github/git.js";
import { githubHandler } from "../github/server.js";
import { initialState, REPOSITORY } from "../github/state.js";

const state = initialState(readFileSync("/srv/token", "utf8"));
createRepository(state, REPOSITORY);

function saveIssues() {
  writeFileSync("/srv/issues.new", JSON.stringify(state.repositories[REPOSITORY].issues));
  renameSync("/srv/issues.new", "/srv/issues.json");
}

createServer({ cert: readFileSync("/srv/cert.pem"), key: readFileSync("/srv/key.pem") }, githubHandler(state))
  .on("request", (_, response) => response.on("close", saveIssues))
  .listen(443, () => console.log("listening"));
