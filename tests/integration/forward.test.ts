import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createConnection, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { forwardPorts } from "../../src/controller/forward/forward.js";
import { parsePorts } from "../../src/controller/forward/ports.js";
import { Sandbox } from "../../src/controller/sandbox/sandbox.js";
import { serveConnection } from "../../src/programs/runner/server/http2.js";
import { portHandlers } from "../../src/programs/runner/server/port-handlers.js";
import { MEMBER_PORT } from "../../src/wire/members.js";

const MIB = 2 ** 20;
const LARGE = randomBytes(12 * MIB);
const digest = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");
const soon = { timeout: 20_000 };

/** A sandbox whose runner has the real handlers, behind the real relay. Its loopback is this machine's. */
async function running(handlers: object = portHandlers) {
  const folder = mkdtempSync(join(tmpdir(), "forward-"));
  const path = join(folder, "runner.sock");
  const server = createServer((socket) => serveConnection(socket, handlers)).listen(path);
  await once(server, "listening");
  const runner = { isUp: true, relay: undefined, said: [] as string[] };
  const connect = async (_id, member) => {
    if (!runner.isUp || member !== 1) return undefined;
    const relay = execa("perl", ["-T", assetPath("assets/relay.pl"), path], { buffer: false, reject: false });
    runner.relay = relay;
    const stream = Duplex.from({ readable: relay.stdout, writable: relay.stdin });
    return { stream, explainLoss: () => ({}), close: async () => void relay.kill() };
  };
  const context = { env: {}, emit: ({ text }) => runner.said.push(text) };
  const sandbox = new Sandbox({ connect, members: async () => [] }, { id: "0" }, "shop", context);
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  const forward = async (typed: string[], member = 1) => {
    const forwarding = await forwardPorts(sandbox, member, parsePorts(typed));
    onTestFinished(forwarding.close);
    return forwarding;
  };
  return Object.assign(runner, { forward, sandbox });
}

async function serving(onConnection: (socket: Socket) => void, host = "127.0.0.1", port = 0) {
  const open = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    open.add(socket);
    onConnection(socket.on("error", () => socket.destroy()).on("close", () => open.delete(socket)));
  });
  await once(server.listen(port, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of open) socket.destroy();
  });
  return { server, open, port: server.address().port };
}

async function freePort() {
  const { server, port } = await serving(echo);
  await once(server.close(), "close");
  return port;
}

async function forwarded(onConnection: (socket: Socket) => void, host?: string) {
  const [runner, app] = await Promise.all([running(), serving(onConnection, host)]);
  const forwarding = await runner.forward([`0:${app.port}`]);
  return { runner, app, forwarding, dial: (host?: string) => dial(forwarding.ports[0].local, host) };
}

function dial(port: number, host = "127.0.0.1") {
  const socket = createConnection({ host, port, allowHalfOpen: true });
  onTestFinished(() => void socket.destroy());
  return socket;
}

/** Unlike the stream consumers, it leaves the other direction open. */
async function readAll(socket: Socket) {
  const chunks = [];
  await once(
    socket.on("data", (chunk) => chunks.push(chunk)),
    "end",
  );
  return Buffer.concat(chunks);
}

const echo = (socket: Socket) => void socket.pipe(socket);
const ask = async (socket: Socket, text: string) => `${await readAll(socket.end(text))}`;

test("large streams in both directions at once arrive whole", async () => {
  const { dial } = await forwarded(echo);
  const echoes = await Promise.all([1, 2, 3].map(() => readAll(dial().end(LARGE))));
  expect(echoes.map(digest)).toEqual(Array(3).fill(digest(LARGE)));
});

test("three hundred connections are open at once, each gets its own answer, and all are closed afterwards", async () => {
  const { dial, app, runner } = await forwarded(echo);
  const sockets = Array.from({ length: 300 }, () => dial());
  await expect.poll(() => app.open.size, soon).toBe(300);
  const texts = sockets.map((_, index) => `I am ${index}`);
  expect(await Promise.all(sockets.map((socket, index) => ask(socket, texts[index])))).toEqual(texts);
  await expect.poll(() => app.open.size, soon).toBe(0);
  expect(runner.said).toEqual([]);
});

test("a server that listens only on ::1 is reached, from either address of localhost", async () => {
  const { dial, runner } = await forwarded(echo, "::1");
  expect([await ask(dial(), "four"), await ask(dial("::1"), "six")]).toEqual(["four", "six"]);
  expect(runner.said).toEqual([]);
});

test("a client that has finished sending still gets the answer", async () => {
  const { dial } = await forwarded(async (socket) => socket.end(digest(await readAll(socket))));
  expect(`${await readAll(dial().end(LARGE))}`).toBe(digest(LARGE));
});

test("a server that speaks first and has finished sending still gets all that follows, however slowly it reads", async () => {
  let received;
  const { dial } = await forwarded((socket) => {
    received = readAll(socket.end("hello"));
    socket.on("data", () => socket.pause() && setTimeout(() => socket.resume(), 2));
  });
  const socket = dial();
  expect(`${await readAll(socket)}`).toBe("hello");
  socket.end(LARGE);
  expect(digest(await received)).toBe(digest(LARGE));
});

test.each(["client", "server"])("a %s that does not read holds back its peer, and nobody else", async (idler) => {
  let sent = 0;
  const flood = async (socket: Socket) => {
    for (; sent < 500; sent++) await new Promise((resolve) => socket.write(LARGE.subarray(0, MIB), resolve));
  };
  const behaviours = [idler === "client" ? flood : () => undefined, echo];
  const { dial, app } = await forwarded((socket) => behaviours.shift()(socket));
  const first = dial().on("error", () => undefined);
  if (idler === "server") void flood(first);
  await expect.poll(() => app.open.size, soon).toBe(1);
  for (let before = -1; before < sent; await sleep(500)) before = sent;
  expect(sent).toBeGreaterThan(3);
  expect(sent).toBeLessThan(80);
  expect(await ask(dial(), "still there")).toBe("still there");
});

test("a client that drops its connection frees the server's", async () => {
  const { dial, app, runner } = await forwarded((socket) => {
    const timer = setInterval(() => socket.write("tick"), 10);
    socket.resume().on("close", () => clearInterval(timer));
  });
  const [polite, rude] = [dial(), dial()];
  await Promise.all([once(polite, "data"), once(rude, "data")]);
  polite.destroy();
  rude.resetAndDestroy();
  await expect.poll(() => app.open.size, soon).toBe(0);
  expect(runner.said).toEqual([]);
});

test("a server that drops its connection is an error for the client, and no end of the answer", async () => {
  const { dial, app } = await forwarded((socket) => socket.write("half"));
  const socket = dial();
  await once(socket, "data");
  for (const accepted of app.open) accepted.resetAndDestroy();
  await expect(readAll(socket)).rejects.toMatchObject({ code: "ECONNRESET" });
});

test("a client that goes on sending to a server that has left gets an error", async () => {
  const { dial } = await forwarded((socket) => socket.end("bye", () => socket.destroy()));
  const socket = dial();
  expect(`${await readAll(socket)}`).toBe("bye");
  const timer = setInterval(() => socket.write("more"), 10);
  const [error] = await once(socket, "error").finally(() => clearInterval(timer));
  expect(error.code).toMatch(/EPIPE|ECONNRESET/);
});

test("a port without a server is named once, with those that have one, and works when one starts", async () => {
  const [runner, port] = await Promise.all([running(), freePort()]);
  const [{ local }] = (await runner.forward([`0:${port}`])).ports;
  const warning = expect.stringMatching(`^nothing listens on port ${port} of shop\nThese ports have a server: \\d`);
  const beside = await serving(echo);
  expect((await (await runner.sandbox.member(1).runner()).ask("ports", {})).ports).toContain(beside.port);
  for (const _ of [1, 2]) await expect(readAll(dial(local))).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(runner.said).toEqual([expect.stringContaining(`nothing listens on port ${port} of shop`)]);

  const { server } = await serving(echo, "127.0.0.1", port);
  expect(await ask(dial(local), "now")).toBe("now");
  server.close();
  await expect(readAll(dial(local))).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(runner.said.slice(1)).toEqual([`port ${port} of shop answers now`, warning]);
});

test("when the runner stops, open connections fail, and new ones work once it is back", async () => {
  const { dial, app, runner } = await forwarded(echo);
  const open = dial();
  open.write("one");
  await once(open, "data");
  runner.isUp = false;
  runner.relay.kill("SIGKILL");
  await expect(readAll(open)).rejects.toMatchObject({ code: "ECONNRESET" });
  await expect.poll(() => app.open.size, soon).toBe(0);
  for (const _ of [1, 2]) await expect(readAll(dial())).rejects.toMatchObject({ code: "ECONNRESET" });

  runner.isUp = true;
  expect(await ask(dial(), "two")).toBe("two");
  expect(runner.said).toEqual([
    `cannot reach port ${app.port} of shop: shop is stopped\nStart it with no run: sandbox up shop --no-loop`,
    `port ${app.port} of shop answers now`,
  ]);
});

test("a runner that stops in the middle of a request does not hide that the sandbox is stopped", async () => {
  const tunnel = () => {
    runner.isUp = false;
    runner.relay.kill("SIGKILL");
    return new Promise(() => undefined);
  };
  const runner = await running({ ports: () => ({ ports: [80] }), tunnel });
  const [{ local }] = (await runner.forward(["0:80"])).ports;
  for (const _ of [1, 2, 3]) await expect(readAll(dial(local))).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(runner.said).toEqual([
    "cannot reach port 80 of shop: the runner ended without an answer",
    expect.stringContaining("shop is stopped"),
  ]);
});

test.each(["127.0.0.1", "::1"])("a local port that is taken on %s is refused, and no other is kept", async (host) => {
  const [runner, free, taken] = await Promise.all([running(), freePort(), serving(echo, host)]);
  await expect(runner.forward([`${free}:80`, `${taken.port}:3000`])).rejects.toMatchObject({
    message: `port ${taken.port} of this machine is taken by another program`,
    remedy: expect.stringContaining("sandbox forward 0:3000"),
  });
  expect((await serving(echo, "127.0.0.1", free)).port).toBe(free);
});

test("closing ends the open connections, and frees the port", async () => {
  const { dial, app, forwarding, runner } = await forwarded(echo);
  const open = dial();
  open.write("one");
  await once(open, "data");
  await Promise.all([forwarding.close(), readAll(open)]);
  await expect(readAll(dial())).rejects.toMatchObject({ code: "ECONNREFUSED" });
  await expect.poll(() => app.open.size, soon).toBe(0);
  expect(runner.said).toEqual([]);
});

test("a worker that the sandbox lacks, and a runner that cannot forward, are refused at the start", async () => {
  await expect((await running()).forward(["0:80"], 2)).rejects.toThrow("shop has no worker 2");
  await expect((await running({})).forward(["0:80"])).rejects.toMatchObject({
    remedy: expect.stringContaining("renews the runner"),
  });
});

test("the runner's own port is refused by the controller and by the runner", async () => {
  expect(() => parsePorts([`8000:${MEMBER_PORT}`])).toThrow("is the runner's own");
  const asked = [];
  const runner = await running({ tunnel: ({ port }) => ({ found: asked.push(port) === 0 }) });
  const client = await runner.sandbox.runner();
  onTestFinished(() => runner.sandbox.disconnect());
  await expect(client.ask("tunnel", { port: MEMBER_PORT })).rejects.toMatchObject({
    detail: "These fields differ: port",
  });
  await client.ask("tunnel", { port: MEMBER_PORT + 1 });
  expect(asked).toEqual([MEMBER_PORT + 1]);
});

test("ports are read as PORT or LOCAL:PORT, and all else is refused", () => {
  expect(parsePorts([5173, "8080:80", "0:1", "0:65535"])).toEqual([
    { local: 5173, port: 5173 },
    { local: 8080, port: 80 },
    { local: 0, port: 1 },
    { local: 0, port: 65535 },
  ]);
  for (const typed of ["", "0", "65536", "70000:80", "80:", ":80", "1:2:3", "db:5432", "80/tcp", "1e3", 1.5, -1]) {
    expect(() => parsePorts([typed])).toThrow(`"${typed}" is not a port`);
  }
  expect(() => parsePorts(["80", "80:81"])).toThrow("the local port 80 is given twice");
});
