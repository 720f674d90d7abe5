import { once } from "node:events";
import { createServer } from "node:https";
import { afterAll, beforeEach, expect, test } from "vitest";
import { stringify } from "yaml";
import { explain } from "../../../src/base/errors.js";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { openClient, proxyFor, request } from "../../../src/engines/kubernetes/client/connection.js";
import { findAccess } from "../../../src/engines/kubernetes/client/kubeconfig.js";
import { homeWith } from "./home.js";

// The server only records who calls. tests/cluster has the real API server.

const authority = await createAuthority("test");
let callers: (string | undefined)[] = [];
let faults: (number | "reset" | "Conflict" | "AlreadyExists")[] = [];
const server = createServer(await authority.issue(["api.test"]), ({ headers: { authorization } }, response) => {
  callers.push(authorization);
  const fault = faults.shift();
  if (fault === "reset") response.destroy();
  else if (typeof fault === "string") response.writeHead(409).end(JSON.stringify({ reason: fault }));
  else response.writeHead(fault ?? (authorization === "Bearer revoked" ? 401 : 200)).end("{}");
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close().closeAllConnections());
beforeEach(() => {
  callers = [];
  faults = [];
});

const CLUSTER = {
  server: `https://127.0.0.1:${server.address().port}`,
  "tls-server-name": "api.test",
  "certificate-authority-data": btoa(authority.pem),
};

function kubeconfig(user: object, cluster: object = CLUSTER) {
  return {
    "current-context": "work",
    contexts: [{ name: "work", context: { cluster: "one", user: "me", namespace: "team" } }],
    clusters: [{ name: "one", cluster }],
    users: [{ name: "me", user }],
  };
}

async function call(files: Parameters<typeof homeWith>[0], times = 1) {
  const client = await openClient(homeWith(files), {}, () => undefined);
  for (let made = 0; made < times; made++) await request(client, "GET", "/version");
  return callers;
}

/** A login plugin beside the kubeconfig. Its script sees $n, how often it has been asked. */
function withPlugin(script: string) {
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./login", interactiveMode: "Never" };
  return {
    ".kube/config": kubeconfig({ exec: { ...exec, args: ["ada"], env: [{ name: "TEAM", value: "blue" }] } }),
    ".kube/login": `#!/bin/sh\necho >>~/asked; n=$(grep -c '' ~/asked)\nanswer() { echo '{"status":{"token":"'"$1"'","expirationTimestamp":"'"$2"'-01-01T00:00:00Z"}}'; }\n${script}\n`,
  };
}

const TEXT = stringify(kubeconfig({ token: "plain" }));

test.each([
  ["YAML", TEXT],
  ["a BOM and CRLF", `\uFEFF${TEXT.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${TEXT}`, "utf16le")],
  ["JSON", JSON.stringify(kubeconfig({ token: "plain" }), null, "\t")],
])("a kubeconfig in %s logs in", async (_, text) => {
  expect(await call({ ".kube/config": text })).toEqual(["Bearer plain"]);
});

test("a path starts from the kubeconfig's folder", async () => {
  const cluster = { ...CLUSTER, "certificate-authority-data": null, "certificate-authority": "ca.pem" };
  const files = { ".kube/ca.pem": authority.pem, ".kube/token": "filed\n" };
  expect(await call({ ...files, ".kube/config": kubeconfig({ tokenFile: "token" }, cluster) })).toEqual([
    "Bearer filed",
  ]);
});

test("of several files the first to define a name wins, and the user's settings choose context and namespace", async () => {
  const first = { "current-context": "work", users: [{ name: "me", user: { token: "first" } }], clusters: null };
  const contexts = [{ name: "bare", context: { cluster: "one" } }, ...kubeconfig({}).contexts];
  const { HOME } = homeWith({
    a: first,
    b: { ...kubeconfig({ token: "second" }), "current-context": "bare", contexts },
  });
  const env = { HOME, KUBECONFIG: `${HOME}/missing:${HOME}/a::${HOME}/b` };
  expect(await findAccess(env, {})).toMatchObject({ user: { token: "first" }, namespace: "team" });
  expect((await findAccess(env, { context: "bare" })).namespace).toBe("default");
  expect((await findAccess(env, { namespace: "mine" })).namespace).toBe("mine");
  expect(await findAccess(env, { context: "wrok" }).catch(explain)).toMatch(/no context "wrok"\nIt has: bare.* work/);
});

test("a server that another CA vouches for gets no token", async () => {
  const cluster = { ...CLUSTER, "certificate-authority-data": btoa((await createAuthority("other")).pem) };
  expect(await call({ ".kube/config": kubeconfig({ token: "plain" }, cluster) }).catch(explain)).toMatch(/certificate/);
  expect(callers).toEqual([]);
});

test("a plugin gets its arguments, its variables and the request, and is asked once", async () => {
  const files = withPlugin('echo "$KUBERNETES_EXEC_INFO" | grep -q ExecCredential && answer "$1-$TEAM-$n" 2999');
  expect(await call(files, 2)).toEqual(["Bearer ada-blue-1", "Bearer ada-blue-1"]);
});

test("a plugin is asked again once its token has expired", async () => {
  expect(await call(withPlugin("answer $n 2001"), 2)).toEqual(["Bearer 1", "Bearer 2"]);
});

test("a plugin is asked again once the server refuses its token", async () => {
  const files = withPlugin("if [ $n = 1 ]; then answer revoked 2999; else answer new 2999; fi");
  expect(await call(files)).toEqual(["Bearer revoked", "Bearer new"]);
});

test("a plugin that has failed once is asked again", async () => {
  const client = await openClient(homeWith(withPlugin("[ $n = 2 ] && answer late 2999")), {}, () => undefined);
  await expect(request(client, "GET", "/version")).rejects.toThrow("gave no login");
  await request(client, "GET", "/version");
  expect(callers).toEqual(["Bearer late"]);
});

test("a request outlasts a cut connection and a server's error, unless it may have created something", async () => {
  const client = await openClient(homeWith({ ".kube/config": TEXT }), {}, () => undefined);
  faults = ["reset", 503];
  expect(await request(client, "GET", "/version")).toEqual({});
  faults = [503];
  await expect(request(client, "POST", "/pods", {})).rejects.toThrow("HTTP 503");
  expect(callers).toHaveLength(4);
});

test("a collision over the quota's count is tried again, and a name that is in use is not", async () => {
  const client = await openClient(homeWith({ ".kube/config": TEXT }), {}, () => undefined);
  faults = ["Conflict"];
  expect(await request(client, "POST", "/pods", {})).toEqual({});
  faults = ["AlreadyExists"];
  await expect(request(client, "POST", "/pods", {})).rejects.toThrow("HTTP 409");
});

test.each([
  ["no file", {}, "there is no kubeconfig at"],
  ["broken YAML", { ".kube/config": 'users:\n  - token: "SECRET\n' }, "is not valid YAML"],
  ["no current context", { ".kube/config": { ...kubeconfig({}), "current-context": "" } }, "no current context"],
  ["a missing user", { ".kube/config": { ...kubeconfig({}), users: [] } }, 'names the user "me"'],
  [
    "a missing key",
    { ".kube/config": kubeconfig({ "client-key": "gone.pem" }) },
    "gone.pem, which the kubeconfig names",
  ],
  ["an auth-provider", { ".kube/config": kubeconfig({ "auth-provider": { name: "oidc" } }) }, "Use an exec plugin"],
  ["a refused token", { ".kube/config": kubeconfig({ token: "revoked" }) }, "Log in again"],
  ["a plugin that fails", withPlugin("echo session expired >&2; exit 1"), "session expired"],
  ["a plugin's stray output", withPlugin("echo SECRET"), "not an ExecCredential"],
  ["a plugin that is not installed", { ".kube/config": withPlugin("")[".kube/config"] }, "It is not installed"],
])("the error for %s names the cause, and quotes no credential", async (_, files, cause) => {
  const said = await call(files).catch(explain);
  expect(said).toContain(cause);
  expect(said).not.toContain("SECRET");
});

test.each([
  ["api.example.com", "", true],
  ["api.example.com", "ample.com", true],
  ["api.example.com", "localhost, .example.com", false],
  ["10.1.2.3", "10.0.0.0/8", false],
  ["127.0.0.1", "", false],
])("%s with NO_PROXY=%s goes through the proxy: %s", (host, NO_PROXY, isProxied) => {
  const HTTPS_PROXY = "http://proxy.example.com:3128";
  expect(proxyFor(new URL(`https://${host}`), { HTTPS_PROXY, NO_PROXY })).toBe(isProxied ? HTTPS_PROXY : undefined);
});
