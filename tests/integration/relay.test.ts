import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";

const LARGE = randomBytes(8 * 2 ** 20);

/** The relay starts first, as it does in a container whose runner is still loading. */
async function relayTo(handle, input: Buffer) {
  const folder = mkdtempSync(join(tmpdir(), "relay-"));
  const path = join(folder, "socket");
  const server = createServer({ allowHalfOpen: true }, handle);
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  const options = { input, encoding: "buffer", stripFinalNewline: false, timeout: 20_000 } as const;
  const relay = execa("perl", ["-T", assetPath("assets/relay.pl"), path], options);
  await sleep(100);
  server.listen(path);
  return Buffer.from((await relay).stdout);
}

test("bytes pass both ways at once, and the end of the input reaches the runner", async () => {
  expect((await relayTo((socket) => socket.pipe(socket), LARGE)).equals(LARGE)).toBe(true);
});

test("an answer arrives though the runner hangs up on the rest of a request", async () => {
  const refuse = (socket) => socket.once("data", () => socket.end("no\n", () => socket.destroy()));
  expect(String(await relayTo(refuse, LARGE))).toBe("no\n");
});
