import { appendFileSync, readFileSync, renameSync, statSync } from "node:fs";
import { createConnection } from "node:net";
import { lineSplitter } from "../../../base/lines.js";
import { ACCESS_LOGS, PROXY_HOST } from "../../../egress/access-log.js";
import { LINK_PORT, PASS_FOLDER } from "../../../wire/cluster.js";
import { PROXY_LOG } from "../../../wire/paths.js";
import { KEEP_ALIVE_MS } from "../crew/link.js";
import { fitsOnDisk } from "../monitor/disk.js";

const CONNECT_MS = 1_000;
const RETRY_MS = 200;
const MOST_BYTES = 2 ** 20;
const [OLDER, NEWER] = [`${PROXY_LOG}/${ACCESS_LOGS[0]}`, `${PROXY_LOG}/${ACCESS_LOGS[1]}`];

/**
 * Stays linked to the proxy, which serves this pod's address for as long. It cannot share its volume with another node,
 * so it sends this member's lines of the access log, and they are put where that volume would be.
 */
export function linkToProxy(): void {
  const options = { host: PROXY_HOST, port: LINK_PORT, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
  const socket = createConnection({ ...options, timeout: CONNECT_MS });
  const splitter = lineSplitter(64 * 1024);
  socket.write(`${readFileSync(`${PASS_FOLDER}/pass`, "utf8")}\n`);
  socket.once("connect", () => socket.setTimeout(0));
  socket.on("data", (chunk: Buffer) => fitsOnDisk(() => keep(splitter.push(chunk))));
  for (const event of ["timeout", "error"]) socket.on(event, () => socket.destroy());
  socket.once("close", () => setTimeout(linkToProxy, RETRY_MS));
}

function keep(lines: string[]): void {
  if ((statSync(NEWER, { throwIfNoEntry: false })?.size ?? 0) > MOST_BYTES) renameSync(NEWER, OLDER);
  appendFileSync(NEWER, lines.map((line) => `${line}\n`).join(""));
}
