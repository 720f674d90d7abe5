import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { lineSplitter } from "../../base/lines.js";
import { ACCESS_LOGS, type Decision, mayBeRefusal, parseDecision } from "../../egress/access-log.js";
import { countDenials, type Denial } from "../../egress/denials.js";
import { copyOut } from "../../engines/docker/client/archive.js";
import type { Engine } from "../../engines/docker/client/connection.js";
import { PROXY_LOG_FOLDER } from "../../engines/docker/proxy-container.js";
import { withProxyLog } from "../../engines/docker/reader.js";
import type { Sandbox } from "./sandbox.js";

const MOST_LINE_BYTES = 64 * 1024;

/** What the proxy has refused. Works where it is stopped or gone. */
export async function readDenials(sandbox: Sandbox): Promise<Denial[]> {
  return (await withProxyLog(sandbox, (container) => countDenials(readDecisions(sandbox.engine, container)))) ?? [];
}

/** The same, in one request, for a caller that needs only the hosts and their counts. */
export async function readDenialCounts(sandbox: Sandbox): Promise<Denial[]> {
  return (await withProxyLog(sandbox, (container) => countDenials(readRefusals(sandbox.engine, container)))) ?? [];
}

/** Hands over all that the proxy has allowed and refused, oldest first. */
export async function forEachDecision(sandbox: Sandbox, onDecision: (decision: Decision) => unknown): Promise<void> {
  await withProxyLog(sandbox, async (container) => {
    for await (const decision of readDecisions(sandbox.engine, container)) await onDecision(decision);
  });
}

/** What is left of the access log, oldest first. The container need not be running. */
export async function* readDecisions(engine: Engine, container: string): AsyncGenerator<Decision> {
  for (const file of ACCESS_LOGS) {
    for await (const { content } of copyOut(engine, container, `${PROXY_LOG_FOLDER}/${file}`)) {
      for await (const line of createInterface({ input: Readable.from(content) })) {
        const decision = parseDecision(line);
        if (decision) yield decision;
      }
    }
  }
}

/** The refusals alone, in no order, and in one request. */
async function* readRefusals(engine: Engine, container: string): AsyncGenerator<Decision> {
  for await (const { content } of copyOut(engine, container, PROXY_LOG_FOLDER)) {
    const splitter = lineSplitter(MOST_LINE_BYTES);
    for await (const chunk of content) {
      for (const line of splitter.push(chunk)) {
        const decision = mayBeRefusal(line) ? parseDecision(line) : undefined;
        if (decision && !decision.allowed) yield decision;
      }
    }
  }
}
