import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { explain } from "../../src/base/errors.js";
import { findLogin, registryOf } from "../../src/engines/docker/client/login.js";

const folder = mkdtempSync(join(tmpdir(), "sandbox-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function login(registry: string, config: object | string, helper = "") {
  writeFileSync(join(folder, "config.json"), typeof config === "string" ? config : JSON.stringify(config));
  writeFileSync(join(folder, "docker-credential-test"), `#!/bin/sh\n${helper}\n`, { mode: 0o755 });
  return findLogin(registry, { DOCKER_CONFIG: folder, PATH: folder }).catch(explain);
}

test("a repository with no host is Docker Hub's", () => {
  const repositories = ["app", "team/app", "my.app", "index.docker.io/a/b", "localhost/a", "host:5000/a", "r.test/a/b"];
  expect(repositories.map(registryOf)).toEqual([...Array(4).fill("docker.io"), "localhost", "host:5000", "r.test"]);
});

test("a registry gets its own login from config.json, and no other's", async () => {
  const auths = { "https://index.docker.io/v1/": { auth: btoa("hub:a:b") }, "https://r.test": { auth: btoa("r:c") } };
  expect(await login("docker.io", { auths })).toMatchObject({ username: "hub", password: "a:b" });
  expect(await login("r.test", { auths })).toMatchObject({ username: "r", password: "c" });
  expect(await login("r.test:5000", { auths })).toEqual({ serveraddress: "r.test:5000" });
});

test("a registry's own helper comes before the general one, and may give a token or nothing", async () => {
  const config = { credsStore: "gone", credHelpers: { "r.test": "test" } };
  const token = `echo '{"Username": "<token>", "Secret": "s"}'`;
  expect(await login("r.test", config, token)).toEqual({ serveraddress: "r.test", identitytoken: "s" });
  const nothing = "echo credentials not found in native keychain; exit 1";
  expect(await login("r.test", config, nothing)).toEqual({ serveraddress: "r.test" });
  expect(await login("other.test", config)).toMatch(/docker-credential-gone gave no login.*not on the PATH/s);
});

test("a broken helper or config is named, and its secret is not shown", async () => {
  expect(await login("r.test", { credsStore: "test" }, "echo locked >&2; exit 1")).toContain("locked");
  expect(await login("r.test", { credsStore: "test" }, "echo hunter2")).toMatch(/^(?!.*hunter2).*not the JSON/s);
  expect(await login("r.test", '{"auths": hunter2}')).toMatch(/^(?!.*hunter2).*config\.json.*not JSON/s);
});
