import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { registryOf } from "../../../src/engines/docker/client/login.js";
import { resolveServices } from "../../../src/engines/kubernetes/services/images.js";
import { locate } from "../../../src/engines/kubernetes/services/registry.js";
import { homeWith } from "./home.js";

// A stand-in for a registry that hands out tokens, as Docker Hub does, and has one image for two processors.

const LOGIN = btoa("team:made:up");
const PLATFORMS = { amd64: "a1", arm64: "b1" };
const INDEX = JSON.stringify({
  manifests: Object.entries(PLATFORMS).map(([architecture, hex]) => ({
    digest: `sha256:${hex}`,
    platform: { os: "linux", architecture },
  })),
});
const CONTENT = Object.fromEntries([
  ["manifests/7", INDEX],
  ...Object.entries(PLATFORMS).flatMap(([architecture, hex]) => [
    [`manifests/sha256:${hex}`, JSON.stringify({ config: { digest: `sha256:c${hex}` } })],
    [`blobs/sha256:c${hex}`, JSON.stringify({ config: { Cmd: ["serve", architecture], User: "cache" } })],
  ]),
]);

const server = createServer(({ url = "", headers: { authorization } }, response) => {
  if (url === "/token?service=test&scope=repository%3Ateam%2Fcache%3Apull") {
    return authorization === `Basic ${LOGIN}`
      ? response.end('{"token":"pull"}')
      : response.writeHead(401).end("no login");
  }
  const challenge = { "www-authenticate": `Bearer realm="http://${host}/token",service="test"` };
  if (authorization !== "Bearer pull") return response.writeHead(401, challenge).end();
  const content = CONTENT[url.replace("/v2/team/cache/", "")];
  return response.writeHead(content ? 200 : 404).end(content ?? "manifest unknown");
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close().closeAllConnections());
const host = `127.0.0.1:${server.address().port}`;

const cache = { name: "cache", image: `${host}/team/cache:7`, ports: [6379], published: [] };
const loggedIn = () => homeWith({ ".docker/config.json": JSON.stringify({ auths: { [host]: { auth: LOGIN } } }) });

test("a service runs what its registry says for the nodes' processor, and is pinned to that image", async () => {
  const reference = `${cache.image}@sha256:${createHash("sha256").update(INDEX).digest("hex")}`;
  expect(await resolveServices([cache], "arm64", loggedIn())).toEqual([
    { service: cache, reference, config: { Cmd: ["serve", "arm64"], User: "cache" } },
  ]);
});

test("a missing login, tag or processor is named", async () => {
  const failure = (service: object, architecture: string, env: object) =>
    resolveServices([service], architecture, env).catch(explain);
  expect(await failure(cache, "amd64", homeWith({}))).toMatch(/the service cache.*\nHTTP 401 .*no login/);
  expect(await failure({ ...cache, image: `${host}/team/cache` }, "amd64", loggedIn())).toContain("manifest unknown");
  expect(await failure(cache, "s390x", loggedIn())).toContain("not built for linux/s390x");
});

test("a service with an entrypoint and a user needs no registry", async () => {
  const service = { ...cache, entrypoint: ["serve"], user: "0" };
  expect(await resolveServices([service], "amd64", homeWith({}))).toMatchObject([{ reference: cache.image }]);
});

test("two services with one port are refused", async () => {
  const both = resolveServices([cache, { ...cache, name: "queue" }], "amd64", loggedIn());
  await expect(both).rejects.toThrow("cache and queue both use port 6379");
});

test.each([
  ["redis", "https://registry-1.docker.io", "library/redis"],
  ["docker.io/bitnami/redis", "https://registry-1.docker.io", "bitnami/redis"],
  ["registry.example.com:5000/a/b", "https://registry.example.com:5000", "a/b"],
])("%s is looked up at %s", (repository, base, name) => {
  expect(locate(registryOf(repository), repository)).toEqual({ base, name });
});
