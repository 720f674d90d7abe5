import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Duplex, Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { SandboxError } from "../../src/base/errors.js";
import { ConnectionLost, RunnerClient } from "../../src/controller/runner-client/client.js";
import { serveConnection } from "../../src/programs/runner/server/http2.js";

const LARGE = randomBytes(20 * 2 ** 20);
const digest = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

/** The real client and the real server, joined by the real relay, as they are through an engine. */
async function connected(handlers) {
  const folder = mkdtempSync(join(tmpdir(), "runner-client-"));
  const path = join(folder, "runner.sock");
  const server = createServer((socket) => serveConnection(socket, handlers)).listen(path);
  await once(server, "listening");
  const relay = execa("perl", ["-T", assetPath("assets/relay.pl"), path], { buffer: false, reject: false });
  const client = new RunnerClient({
    stream: Duplex.from({ readable: relay.stdout, writable: relay.stdin }),
    explainLoss: () => ({ remedy: "Start it again." }),
    close: async () => void relay.kill(),
  });
  onTestFinished(async () => {
    await client.close();
    server.close();
    rmSync(folder, { recursive: true });
  });
  return { client, relay };
}

function sending(chunks: () => AsyncIterable<Buffer | string>) {
  return (_params, { thenSend }) => {
    thenSend((output, signal) => pipeline(chunks, output, { end: false, signal }));
    return { found: true };
  };
}

test("a large upload and a large download arrive whole", async () => {
  const { client } = await connected({
    lfs: async (_params, { upload }) => ({ refused: digest(await buffer(upload)) }),
    journal: sending(async function* () {
      yield LARGE;
    }),
  });
  const download = await client.download("journal", { run: 1 });
  const [receipt, bytes] = await Promise.all([
    client.ask("lfs", {}, { upload: Readable.from([LARGE]) }),
    buffer(download.body),
  ]);
  await download.finish();
  expect([receipt.refused, digest(bytes)]).toEqual([digest(LARGE), digest(LARGE)]);
});

test("a download that nobody reads holds up neither other requests nor the runner's memory", async () => {
  let sent = 0;
  const { client } = await connected({
    state: () => ({}),
    journal: sending(async function* () {
      for (; sent < 1000; sent++) yield LARGE.subarray(0, 2 ** 20);
    }),
  });
  const unread = await client.download("journal", { run: 1 });
  await sleep(500);
  expect(await client.ask("state", {})).toEqual({});
  expect(sent).toBeLessThan(40);
  unread.close();
  expect(await client.ask("state", {})).toEqual({});
});

test("a failure keeps its detail and remedy, also when it comes before an upload is read or after the reply", async () => {
  const failure = new SandboxError("größe", { detail: "line 1\nline 2", remedy: "Mend it." });
  const { client } = await connected({
    lfs: () => Promise.reject(failure),
    journal: sending(async function* () {
      yield "begun";
      await sleep(50);
      throw failure;
    }),
  });
  const expected = { message: failure.message, detail: failure.detail, remedy: failure.remedy };
  await expect(client.ask("lfs", {}, { upload: Readable.from([LARGE]) })).rejects.toMatchObject(expected);
  const download = await client.download("journal", { run: 1 });
  expect(await text(download.body)).toBe("begun");
  await expect(download.finish()).rejects.toMatchObject(expected);
});

test("a runner that does not answer fails the request at its deadline, and the connection stays usable", async () => {
  const { client } = await connected({ state: () => ({}), history: () => new Promise(() => undefined) });
  await expect(client.ask("history", {}, { deadlineMs: 100 })).rejects.toThrow("the runner has not answered in");
  expect(await client.ask("state", {})).toEqual({});
});

test("when the connection dies, what had arrived can be read, and nothing passes for complete", async () => {
  const { client, relay } = await connected({
    history: () => new Promise(() => undefined),
    journal: (_params, { thenSend }) => {
      thenSend((output, signal) => {
        output.write("so far");
        return once(signal, "abort");
      });
      return { found: true };
    },
  });
  const waiting = client.ask("history", {}).catch((error) => error);
  const download = await client.download("journal", { run: 1 });
  await sleep(200);
  relay.kill("SIGKILL");
  expect(await text(download.body)).toBe("so far");
  await expect(download.finish()).rejects.toBeInstanceOf(ConnectionLost);
  expect(await waiting).toMatchObject({ message: "the runner ended without an answer", remedy: "Start it again." });
  expect(client.isOpen).toBe(false);
});

test("a request that the runner cannot take or read says how to renew the runner", async () => {
  const { client } = await connected({ stop: () => ({}) });
  const renew = { remedy: expect.stringContaining("sandbox up --no-loop") };
  await expect(client.ask("state", {})).rejects.toMatchObject(renew);
  await expect(client.ask("stop", { now: "soon" })).rejects.toMatchObject({
    ...renew,
    detail: "These fields differ: now",
  });
});
