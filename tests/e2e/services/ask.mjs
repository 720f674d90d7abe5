#!/usr/bin/env node
// Usage: ask.mjs HOST:PORT TEXT. Prints what a server answers: to SQL as Postgres's user `shop`, and else to a line.
import { connect } from "node:net";

const [address, text] = process.argv.slice(2);
const [host, port] = address.split(":");
const socket = connect({ host, port: Number(port), timeout: 2000 });
socket.on("timeout", () => process.exit(1)).on("error", () => process.exit(1));

function message(type, body) {
  const length = Buffer.alloc(4);
  length.writeInt32BE(body.length + 4);
  return Buffer.concat([Buffer.from(type), length, Buffer.from(body)]);
}

if (/^(select|insert) /.test(text)) {
  socket.write(Buffer.concat([message("", "\0\x03\0\0user\0shop\0database\0postgres\0\0"), message("Q", `${text}\0`)]));
  socket.write(message("X", ""));
  let answer = Buffer.concat(await socket.toArray());
  if (answer.length === 0) process.exit(1);
  for (; answer.length > 0; answer = answer.subarray(1 + answer.readInt32BE(1))) {
    const type = String.fromCharCode(answer[0]);
    if (type === "D") console.log(answer.toString("utf8", 11, 11 + answer.readInt32BE(7)));
    if (type === "E") throw new Error(answer.toString());
  }
} else {
  socket.write(`${text}\r\n`);
  process.exitCode = 1;
  socket.once("data", (chunk) => process.stdout.write(`${chunk}`.replaceAll("\r", ""), () => process.exit(0)));
}
