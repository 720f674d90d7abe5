import { execFileSync } from "node:child_process";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { State } from "./state.js";

function git(args: string[], options: object = {}) {
  return execFileSync("git", args, { maxBuffer: 2 ** 28, ...options });
}

/** Makes a bare repository with one commit, whose README holds the repository's name. */
export function createRepository({ gitRoot }: State, name: string) {
  const path = `${gitRoot}/${name}.git`;
  git(["init", "--quiet", "--bare", "--initial-branch=main", path]);
  const commit = "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 5\nStart";
  git(["-C", path, "fast-import", "--quiet"], {
    input: `${commit}\nM 644 inline README\ndata ${name.length}\n${name}\n`,
  });
}

/** github.com and codeload.github.com: git's own `http-backend` and `archive`, behind GitHub's rules of access. */
export function serveGit(state: State, request: IncomingMessage, response: ServerResponse, url: URL, input: Buffer) {
  const [, name, rest] = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/.*)$/.exec(url.pathname) ?? [];
  const repository = state.repositories[name];
  const { authorization } = request.headers;
  const signedIn = Buffer.from(authorization?.slice("Basic ".length) ?? "", "base64")
    .toString()
    .endsWith(`:${state.token}`);
  if (!signedIn && (authorization || repository?.private !== false || url.href.includes("git-receive-pack"))) {
    return response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end("Invalid username or token.\n");
  }
  if (!repository) return response.writeHead(404).end("Repository not found.\n");
  if (state.isReadOnly && url.href.includes("git-receive-pack")) {
    return response.writeHead(403, { "content-type": "text/plain" }).end("Write access to repository not granted.\n");
  }
  if (/^\/(?:legacy\.zip|archive)\//.test(rest)) {
    return response.end(git(["-C", `${state.gitRoot}/${name}.git`, "archive", "--format=zip", "main"]));
  }
  const output = git(["http-backend"], {
    input,
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: state.gitRoot,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"],
      PATH_INFO: `/${name}.git${rest}`,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      REMOTE_USER: signedIn ? "maintainer" : undefined,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    },
  });
  const split = output.indexOf("\r\n\r\n");
  const lines = String(output.subarray(0, split)).split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
}
