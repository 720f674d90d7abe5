import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect, connectToPodman } from "../../src/engines/docker/client/connection.js";
import { findNetwork } from "../../src/engines/docker/network.js";

// What the real Podman of tests/podman cannot be made to answer.

const quiet = () => undefined;

/** An engine on the socket of a user's Podman. */
async function engineWith(headers: object, body: unknown = "OK") {
  const folder = mkdtempSync(join(tmpdir(), "podman-"));
  mkdirSync(join(folder, "podman"));
  const server = createServer((_, response) => response.writeHead(200, headers).end(JSON.stringify(body)));
  await once(server.listen(join(folder, "podman/podman.sock")), "listening");
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  });
  return { XDG_RUNTIME_DIR: folder, HOME: folder };
}

const podman = (version = "5.4.2") => ({ "Libpod-Api-Version": version, "Builder-Version": "1" });

test("CONTAINER_HOST comes before the usual socket, and a missing one says how to start Podman", async () => {
  const env = await engineWith(podman());
  expect(await connectToPodman(env, quiet)).toMatchObject({ isPodman: true, usesBuildKit: false });
  await expect(connectToPodman({ ...env, CONTAINER_HOST: `unix://${env.HOME}/none` }, quiet)).rejects.toMatchObject({
    message: `no Podman engine answers at unix://${env.HOME}/none`,
    remedy: expect.stringContaining("podman.socket"),
  });
});

test("where Docker does not answer and Podman's socket is there, the error says how to choose it", async () => {
  const env = await engineWith(podman());
  await expect(connect({ ...env, DOCKER_HOST: `unix://${env.HOME}/none` })).rejects.toMatchObject({
    remedy: expect.stringContaining("--engine podman"),
  });
});

test("a Podman that is too old is refused, and so is a Docker in Podman's place", async () => {
  await expect(connectToPodman(await engineWith(podman("4.3.1")), quiet)).rejects.toThrow(/Podman 4.3.1 .* too old/);
  await expect(connectToPodman(await engineWith({}), quiet)).rejects.toThrow(/is Docker, not Podman/);
});

test("BuildKit is used where the engine prefers it, unless DOCKER_BUILDKIT is 0", async () => {
  const uses = async (version: string, env = {}) => {
    const { HOME } = await engineWith({ "Builder-Version": version });
    return (await connect({ ...env, DOCKER_HOST: `unix://${HOME}/podman/podman.sock` })).usesBuildKit;
  };
  expect([await uses("2"), await uses("1"), await uses("2", { DOCKER_BUILDKIT: "0" })]).toEqual([true, false, false]);
});

test.each([
  { subnets: [{ subnet: "10.213.0.0/27", gateway: "10.213.0.1" }] },
  { dns_enabled: true },
  { ipv6_enabled: true },
  { internal: false },
  { driver: "macvlan" },
  { routes: [{ destination: "0.0.0.0/0", gateway: "10.213.0.9" }] },
])("a network with the sandbox's name and %j is refused", async (opening) => {
  const sealed = {
    ...{ id: "1", name: "sandbox_r_main_network", driver: "bridge", created: "2026-01-01T00:00:00Z" },
    ...{ subnets: [{ subnet: "10.213.0.0/27" }], internal: true, dns_enabled: false, ipv6_enabled: false },
  };
  const find = async (network: object) =>
    findNetwork(await connectToPodman(await engineWith(podman(), [network]), quiet), { repository: "r", name: "main" });
  expect(await find(sealed)).toMatchObject({ proxyAddress: "10.213.0.2" });
  await expect(find({ ...sealed, ...opening })).rejects.toThrow("has a way out");
});
