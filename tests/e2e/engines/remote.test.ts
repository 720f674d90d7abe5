import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { createServer, type Server } from "node:tls";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect as connectClient } from "../../../src/engines/docker/client/connection.js";
import { makeImage } from "../../../src/engines/docker/images/build.js";
import { contextFile } from "../../../src/image/data.js";
import { engine } from "../../support/docker.js";
import { branchFiles, loopProject } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { refusingRegistry } from "../../support/refusing-registry.js";
import { startSshd } from "../../support/sshd.js";

const held = (id: string) =>
  `echo holding-${id}; until [ -e /tmp/go-${id} ]; do sleep 0.1; done; touch ${id}.txt; save ${id}; finish`;
const LARGE = "0123456789abcde\n".repeat(200_000);

let project: Project;
let sshd: Awaited<ReturnType<typeof startSshd>>;

beforeAll(async () => {
  sshd = await startSshd();
  project = await loopProject({ A: held("A"), B: "touch B.txt; save B; finish", C: held("C"), D: held("D") });
});

afterAll(async () => {
  await project?.remove();
  sshd?.stop();
});

/** What it prints after its input has ended arrives only if the connection can be closed one way. */
async function expectHalfClose(env: Record<string, string | undefined>) {
  const script = "cat >/tmp/input; cat /tmp/input; echo end >&2; exit 7";
  const { code, stdout, stderr } = await project.sandbox(["exec", "--", "sh", "-c", script], { env, input: LARGE });
  expect([code, stderr, stdout === LARGE]).toEqual([7, "end\n", true]);
}

/** BuildKit calls back, on a connection of its own, for the login of a registry that refuses it. */
async function expectLoginToBeAsked(env: Record<string, string | undefined>) {
  const registry = await refusingRegistry("Basic");
  const login = async (serveraddress: string) => ({ serveraddress, username: "me", password: "made-up" });
  const client = { ...(await connectClient({ ...project.env, ...env })), login };
  const files = [contextFile("Dockerfile", `FROM ${registry.host}/team/base:1\n`)];
  const plan = { tag: "sandbox-test:never-built", title: "test", labels: {}, files };
  const build = makeImage(client, plan, { network: { cas: [] }, cache: true }, () => undefined);
  await expect(build).rejects.toMatchObject({ remedy: expect.stringContaining("docker login") });
  expect([...registry.sent]).toEqual(["me:made-up"]);
}

describe("over ssh", () => {
  test("a run goes on while the connection is cut, and is joined again", async () => {
    const first = project.start(["up"], { env: sshd.env });
    await first.waitFor("holding-A");
    expect(sshd.state.logins).toBe(1);
    sshd.cut();
    const lost = await first.exited;
    expect([lost.code, lost.stderr]).toEqual([
      1,
      expect.stringMatching(/lost the connection to ssh:.*sandbox up main/s),
    ]);

    await project.sandbox(["exec", "--", "touch", "/tmp/go-A"]);
    await project.start(["logs", "-f"]).waitFor("holding-C");
    sshd.state.isCut = false;

    // Ctrl-C reaches every process of the terminal's group, and must not end ssh.
    const second = project.terminal(["up"], { env: sshd.env });
    await second.waitFor("holding-C");
    second.type("\x03");
    await second.waitFor("Stopping after this iteration");
    await project.sandbox(["exec", "--", "touch", "/tmp/go-C"], { env: sshd.env });
    const { code, output } = await second.exited;
    expect(code, output).toBe(3);
    expect((await branchFiles(project)).filter((name) => name.endsWith(".txt"))).toEqual(["A.txt", "B.txt", "C.txt"]);
  });

  test("exec passes its input's end on, over one connection that ends with the command", async () => {
    const before = sshd.state.logins;
    await expectHalfClose(sshd.env);
    expect(sshd.state.logins).toBe(before + 1);
    await expect.poll(sshd.connections, { timeout: 10_000 }).toBe(0);
  });

  test("a build gets the user's logins", () => expectLoginToBeAsked(sshd.env));

  test("shell gives a terminal", async () => {
    const shell = project.terminal(["shell"], { env: sshd.env });
    await shell.waitFor("agent@");
    shell.type("echo $((6 * 7))-$(tty); exit 5\r");
    await shell.waitFor("42-/dev/pts");
    expect((await shell.exited).code).toBe(5);
  });

  test("--mount is refused, and makes nothing", async () => {
    const { code, stderr } = await project.sandbox(["up", "shared", "--mount", "--no-loop"], { env: sshd.env });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/--mount.*ssh:/s)]);
    expect((await project.json("ls")).map(({ name }) => name)).toEqual(["main"]);
  });

  test.each([
    ["an unknown host key", "ssh://stranger", 1, /ssh cannot log in.*Host key verification failed.*ssh stranger/s],
    ["a server with no engine", "ssh://server/no/docker.sock", 1, /no Docker engine answers.*\/no\/docker\.sock/s],
    ["a password", "ssh://me:hunter2@server", 2, /^(?!.*hunter2).*with no password/s],
    ["a host that reads as an option", "ssh://-V", 2, /Write it as ssh:/],
  ])("%s is refused, with the reason", async (_, DOCKER_HOST, code, message) => {
    const result = await project.sandbox(["ls"], { env: { ...sshd.env, DOCKER_HOST } });
    expect([result.code, result.stderr]).toEqual([code, expect.stringMatching(message)]);
  });
});

describe("over TLS, and by context", () => {
  let server: Server;
  let host: string;
  let served = 0;
  const at = (path: string) => join(project.root, path);
  const names = async (env: object) => {
    const { stdout, stderr } = await project.sandbox(["ls", "--json"], { env: { ...env } });
    return stderr || JSON.parse(stdout).map(({ name }) => name);
  };

  beforeAll(async () => {
    const make = (cert: string, key: string) =>
      execa("openssl", [
        ..."req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" "),
        ...["-out", at(cert), "-keyout", at(key)],
      ]);
    for (const folder of ["tls", "wrong"]) mkdirSync(at(folder));
    await Promise.all([
      make("tls/ca.pem", "engine.key"),
      make("tls/cert.pem", "tls/key.pem"),
      make("wrong/ca.pem", "wrong.key"),
    ]);
    const [cert, key, ca] = ["tls/ca.pem", "engine.key", "tls/cert.pem"].map((path) => readFileSync(at(path)));
    server = createServer({ cert, key, ca, requestCert: true, allowHalfOpen: true }, (client) => {
      served += 1;
      const socket = connect({ path: engine.address.replace("unix://", ""), allowHalfOpen: true });
      client.on("error", () => socket.destroy()).pipe(socket);
      socket.on("error", () => client.destroy()).pipe(client);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    host = `tcp://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  afterAll(() => void server?.close());

  test("both sides prove who they are, and exec passes its input's end on", async () => {
    const env = (folder: string) => ({ DOCKER_HOST: host, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: at(folder) });
    await expectHalfClose(env("tls"));
    expect(await names(env("wrong"))).toMatch(/self-signed certificate.*DOCKER_CERT_PATH/s);
    expect(await names(env("home"))).toMatch(/no TLS certificates for Docker in/);
  });

  test("a build gets the user's logins", () =>
    expectLoginToBeAsked({ DOCKER_HOST: host, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: at("tls") }));

  test("DOCKER_HOST comes before DOCKER_CONTEXT, and that before the current context", async () => {
    const env = { ...sshd.env, DOCKER_HOST: undefined, DOCKER_CONFIG: at("docker") };
    const context = (...args: string[]) => execa("docker", ["context", ...args], { env });
    const keys = ["ca", "cert", "key"].map((name) => `${name}=${at(`tls/${name}.pem`)}`);
    await context("create", "tls", "--docker", `host=${host},${keys.join()}`);
    await context("create", "ssh", "--docker", "host=ssh://server");
    await context("use", "tls");

    const way = async (more: object) => {
      const before = [served, sshd.state.logins];
      expect(await names({ ...env, ...more })).toEqual(["main"]);
      return { tls: served > before[0], ssh: sshd.state.logins > before[1] };
    };
    expect(await way({})).toEqual({ tls: true, ssh: false });
    expect(await way({ DOCKER_CONTEXT: "ssh" })).toEqual({ tls: false, ssh: true });
    expect(await way({ DOCKER_CONTEXT: "ssh", DOCKER_HOST: engine.address })).toEqual({ tls: false, ssh: false });
    expect(await names({ ...env, DOCKER_CONTEXT: "gone" })).toContain('there is no Docker context "gone"');
  });
});
