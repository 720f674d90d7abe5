import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { copyIn } from "../../src/engines/docker/client/archive.js";
import { createContainer, findContainer, startContainer } from "../../src/engines/docker/client/containers.js";
import { callPodman } from "../../src/engines/docker/client/podman/api.js";
import { sandboxLabels } from "../../src/engines/docker/labels.js";
import { engine, sandboxEngine } from "../support/docker.js";
import { probe } from "../support/engines/under-test.js";
import { Project } from "../support/project.js";

// What Podman does otherwise than Docker. These tests run as root in the private Podman's network namespace, so this
// process is on the engine's host. One sandbox serves them, in order.

const SERVER = 'http.createServer((_, reply) => reply.end("the service")).listen(8080)';
const CONFIG = {
  template: "node-24",
  agent: { command: "true" },
  resources: { pids: 777 },
  services: { add: { web: { image: "node:24-trixie-slim", command: ["node", "-e", SERVER], ports: ["81:8080"] } } },
};

let project: Project;
let parts: ReturnType<typeof probe.partsOf>;
let network: { network_interface: string; subnets: { subnet: string }[] };

const sandbox = (...args: string[]) => project.sandbox([...args, "--engine", "podman"]);
const up = () => sandbox("up", "--no-loop", "--trust");
async function doctor() {
  const { findings } = JSON.parse((await sandbox("doctor", "main", "--json")).stdout);
  return Object.fromEntries(findings.map(({ name, status, detail }) => [name, `${status}: ${detail}`]));
}

beforeAll(async () => {
  expect(engine.isPodman, "run these with: npm run test:podman").toBe(true);
  project = await Project.create({ config: CONFIG, files: { "TODO.md": "- [ ] Wait\n" } });
  // The product has to find the socket where a user has it.
  mkdirSync(join(project.root, "podman"));
  symlinkSync(engine.address.replace("unix://", ""), join(project.root, "podman/podman.sock"));
  Object.assign(project.env, { XDG_RUNTIME_DIR: project.root, DOCKER_HOST: "" });
  const { code, output } = await up();
  expect(code, output).toBe(0);
  parts = probe.partsOf(project);
  network = await callPodman(engine, `/networks/${parts.network}/json`);
});

afterAll(() => project?.remove());

test("the doctor names Podman, and every probe of a wall proves something", async () => {
  const rows = await doctor();
  expect(rows.engine).toMatch(/^pass: Podman \d.*podman\/podman\.sock$/);
  const walls = Object.entries(rows).filter(([name]) =>
    /TCP|UDP|ICMP|machine|IPv6|DNS|placeholders|proxy|networks|services/.test(name),
  );
  expect(walls.map(([name, row]) => `${name} ${row}`)).toEqual(Array(13).fill(expect.stringContaining(" pass: ")));
});

test("the agent does not reach the bridge's link-local address, which a container with IPv6 does", async () => {
  const server = createServer((socket) => socket.end("the host"));
  await once(server.listen(0, "::"), "listening");
  onTestFinished(() => void server.close());
  const { address } = networkInterfaces()[network.network_interface].find(({ family }) => family === "IPv6");
  const curl = [
    "curl",
    "-s",
    "--noproxy",
    "*",
    "--http0.9",
    "-m",
    "3",
    `http://[${address}%25eth0]:${server.address().port}`,
  ];

  const name = `${parts.agent}-control`;
  const Sysctls = { "net.ipv6.conf.all.disable_ipv6": "0", "net.ipv6.conf.default.disable_ipv6": "0" };
  await createContainer(engine, {
    ...{ name, Image: (await findContainer(engine, parts.agent)).image, Cmd: ["sleep", "300"], User: "agent" },
    Labels: sandboxLabels({ repository: project.id, name: "main" }),
    HostConfig: { NetworkMode: parts.network, Sysctls },
  });
  await startContainer(engine, name);
  await expect.poll(async () => (await probe.run(name, curl)).stdout, { timeout: 20_000 }).toBe("the host");
  expect(await probe.runAsAgent(parts, curl)).toMatchObject({ code: 7, stdout: "" });
  // A project's tests may still listen on IPv6's loopback address.
  expect((await probe.runAsAgent(parts, ["cat", "/proc/net/if_inet6"])).stdout).toMatch(/^0{31}1 .* lo\n$/);
});

test("a service answers its member, and has neither IPv6 nor user namespaces", async () => {
  expect((await probe.runAsAgent(parts, ["curl", "-sS", "web:8080", "localhost:81"])).stdout).toBe(
    "the servicethe service",
  );
  const service = parts.agent.replace(/agent$/, "service-web");
  expect((await probe.run(service, ["cat", "/proc/net/if_inet6"])).stdout).toMatch(/^0{31}1 .* lo\n$/);
  expect((await probe.run(service, ["unshare", "--user", "true"])).stderr).toContain("Operation not permitted");
});

test("a limit holds exactly where the engine is said to enforce it", async () => {
  const { stdout } = await probe.run(parts.agent, ["cat", "/sys/fs/cgroup/pids.max", "/sys/fs/cgroup/pids/pids.max"]);
  expect((await sandboxEngine.facts()).canLimit.pids, stdout).toBe(stdout === "777\n");
});

test("the proxy can rotate its log, and an image has the name that it has on Docker", async () => {
  expect((await probe.run(parts.proxy, ["touch", "/var/log/proxy/access.log.1"])).code).toBe(0);
  const [{ agent }] = await sandboxEngine.list(project.id);
  expect(agent.image).toMatch(/^sandbox-node-24:/);
  expect((await sandboxEngine.images.list()).flatMap(({ names }) => names)).toContain(agent.image);
});

test("a restarted container has its old MAC address, so its neighbours reach it at once", async () => {
  const neighbours = async () => {
    await probe.runAsAgent(parts, ["curl", "-sS", "--max-time", "4", "web:8080", "http://unlisted.test/"]);
    const rows = (await probe.run(parts.agent, ["cat", "/proc/net/arp"])).stdout.trim().split("\n").slice(1);
    return Object.fromEntries(rows.map((row) => row.split(/ +/)).map(([address, , , mac]) => [address, mac]));
  };
  const before = await neighbours();
  // These are the proxy, the checker and the service.
  expect(Object.keys(before)).toHaveLength(3);
  expect((await sandbox("down")).code).toBe(0);
  expect((await up()).code).toBe(0);
  expect(await neighbours()).toEqual(before);
});

test("up keeps the containers, and says so loudly where this machine has an address in their subnet", async () => {
  const ids = () => Promise.all([parts.agent, parts.proxy].map(async (name) => (await findContainer(engine, name)).id));
  const before = await ids();
  const cidr = network.subnets[0].subnet.replace(/(\d+)\//, (_, last) => `${Number(last) + 1}/`);
  await execa("ip", ["address", "add", cidr, "dev", network.network_interface]);
  onTestFinished(async () => void (await execa("ip", ["address", "del", cidr, "dev", network.network_interface])));

  const address = cidr.replace(/\/.*/, "");
  expect((await up()).stderr).toContain(`THE WALLS MAY BE OPEN: this machine has the address ${address}`);
  expect(await ids()).toEqual(before);
  expect(await doctor()).toMatchObject({
    "this machine": `fail: the agent reaches ${address} over TCP`,
    subnet: expect.stringMatching(/^fail: /),
  });
});

test("a runtime that Podman lists, but would not use, is refused", async () => {
  expect(Object.keys((await engine.docker.info()).Runtimes)).toContain("runsc");
  project.configure({ ...CONFIG, runtime: "runsc" });
  expect(await up()).toMatchObject({ code: 2, stderr: expect.stringContaining('no runtime "runsc"') });
  project.configure(CONFIG);
});

test("no Compose project is written, as its network would reach the host", async () => {
  project.configure({ ...CONFIG, services: undefined });
  const outcome = await sandbox("compose", join(project.root, "compose"), "--trust");
  project.configure(CONFIG);
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining("cannot run on Podman") });
});

test("the control program of a Compose project from elsewhere does not serve", async () => {
  const content = readFileSync(assetPath("dist/control.mjs"));
  await copyIn(engine, parts.agent, "/opt", [{ name: "control.mjs", content, mode: 0o644 }]);
  const outcome = await probe.runAsAgent(parts, ["node", "/opt/control.mjs", "serve"]);
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot run on Podman") });
});

test("rm leaves nothing behind", async () => {
  const { code, output } = await sandbox("rm", "main");
  expect(code, output).toBe(0);
  expect(await probe.resources(project)).toEqual([]);
});
