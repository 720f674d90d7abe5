import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { firstLine, lineSplitter, wholeLines } from "../../src/base/lines.js";
import { splitFrames } from "../../src/engines/docker/client/exec.js";

const byteByByte = (bytes) => [...Buffer.from(bytes)].map((byte) => Buffer.of(byte));
const frame = (stream, content) =>
  Buffer.concat([Buffer.of(stream, 0, 0, 0, 0, 0, 0, Buffer.byteLength(content)), Buffer.from(content)]);

test("a character that is split between chunks arrives whole, and a torn last line not at all", async () => {
  const lines = [];
  for await (const line of wholeLines(Readable.from(byteByByte("né 🙂\n\ntorn")))) lines.push(line);
  expect(lines).toEqual(["né 🙂", ""]);
});

test("an over-long line is cut, and the next one is whole", () => {
  const splitter = lineSplitter(4);
  expect([...splitter.push(Buffer.from("abc")), ...splitter.push(Buffer.from("defg\nxy\n"))]).toEqual(["abcd", "xy"]);
});

test("what follows a request's line stays in the stream", async () => {
  const stream = new PassThrough().end("head\nPACK\nmore");
  expect(await firstLine(stream)).toBe("head");
  expect(await text(stream)).toBe("PACK\nmore");
  expect(await firstLine(new PassThrough().end("torn"))).toBeUndefined();
});

test("the engine's frames are split into stdout and stderr, however they are chunked", async () => {
  const bytes = Buffer.concat([frame(1, "é1"), frame(2, "err"), frame(1, ""), frame(1, "2")]);
  const { stdout, stderr } = splitFrames(Readable.from(byteByByte(bytes)));
  expect(await Promise.all([text(stdout), text(stderr)])).toEqual(["é12", "err"]);
});
