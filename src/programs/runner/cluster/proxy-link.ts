import { appendFileSync, readFileSync, renameSync, statSync } from "node:fs";
import { createConnection } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { lineSplitter } from "../../../base/lines.js";
import { ACCESS_LOGS, PROXY_HOST } from "../../../egress/access-log.js";
import { LINK_PORT, PASS_FOLDER, RESTART_MS } from "../../../wire/cluster.js";
import { PROXY_LOG } from "../../../wire/paths.js";
import { KEEP_ALIVE_MS } from "../crew/link.js";
import type { Context } from "../member/context.js";
import { fitsOnDisk } from "../monitor/disk.js";
import { proxyFault } from "../monitor/proxy.js";
import { WORKLOAD } from "./workload.js";

const CONNECT_MS = 1_000;
const RETRY_MS = 200;
const MOST_TRIES = 3;
const MOST_BYTES = 2 ** 20;
const [OLDER, NEWER] = [`${PROXY_LOG}/${ACCESS_LOGS[0]}`, `${PROXY_LOG}/${ACCESS_LOGS[1]}`];

/** How often the link has ended, or could not be made. */
let losses = 0;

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
  socket.once("close", () => {
    losses += 1;
    setTimeout(linkToProxy, RETRY_MS);
  });
}

/**
 * Runs a check or a setup step. One that fails while the cluster is replacing the proxy's pod runs again once that is
 * back, so that neither a task nor the run is blamed. On another engine, nothing would bring the proxy back.
 */
export async function despiteProxyRestart<Result extends { ok: boolean }>(
  { log, signal }: Pick<Context, "log" | "signal">,
  attempt: () => Promise<Result>,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    const before = losses;
    const result = await attempt();
    if (result.ok || !WORKLOAD || tries === MOST_TRIES) return result;
    if (losses === before && !(await proxyFault())) return result;
    log.notice("warning", "a command failed while the proxy was away, so it runs again once the proxy is back");
    for (const deadline = Date.now() + RESTART_MS; await proxyFault(); await sleep(RETRY_MS, undefined, { signal })) {
      if (Date.now() > deadline) return result;
    }
  }
}

function keep(lines: string[]): void {
  if ((statSync(NEWER, { throwIfNoEntry: false })?.size ?? 0) > MOST_BYTES) renameSync(NEWER, OLDER);
  appendFileSync(NEWER, lines.map((line) => `${line}\n`).join(""));
}
