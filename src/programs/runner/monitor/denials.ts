import { closeSync, openSync, readSync, statSync } from "node:fs";
import { lineSplitter } from "../../../base/lines.js";
import { ACCESS_LOGS, canBeAllowed, type ProxyLogEntry, parseLogEntry, ruleFor } from "../../../egress/access-log.js";
import { PROXY_LOG } from "../../../wire/paths.js";
import type { Journal } from "../journal.js";

const FILE = `${PROXY_LOG}/${ACCESS_LOGS[1]}`;
const POLL_MS = 100;
const MOST_PER_ITERATION = 20;
const MOST_RECORDED = 200;

export type DenialWatch = ReturnType<typeof watchDenials>;

/** Copies the proxy's refusals into the journal as they happen: each once per iteration, with the task at hand. */
export function watchDenials(journal: Journal) {
  const log = tail(FILE);
  let seen = new Set<string>();
  let iteration = journal.state.open;
  const recordings = new Set<Map<string, ProxyLogEntry>>();

  const flush = () => {
    if (journal.state.open !== iteration) [seen, iteration] = [new Set(), journal.state.open];
    for (const line of log.lines()) {
      const entry = parseLogEntry(line);
      if (entry?.by !== "agent") continue;
      for (const recording of recordings) remember(recording, entry);
      if (entry.allowed) continue;
      const rule = canBeAllowed(entry) ? ruleFor(entry) : undefined;
      if (seen.has(rule ?? entry.host) || seen.size >= MOST_PER_ITERATION) continue;
      seen.add(rule ?? entry.host);
      journal.append({ type: "proxy.denied", host: entry.host, rule, task: iteration?.task });
    }
  };
  const timer = setInterval(flush, POLL_MS);
  return {
    flush,
    /** Starts recording the proxy's log. The returned function stops that, and returns the last entry of each kind. */
    record() {
      flush();
      const recording = new Map<string, ProxyLogEntry>();
      recordings.add(recording);
      return () => {
        flush();
        recordings.delete(recording);
        return [...recording.values()];
      };
    },
    stop() {
      clearInterval(timer);
      log.close();
    },
  };
}

function remember(recording: Map<string, ProxyLogEntry>, entry: ProxyLogEntry): void {
  const key = [entry.host, entry.port, entry.reason, entry.error].join(" ");
  // A map keeps the order of insertion, and the newest decision is to come last.
  recording.delete(key);
  if (recording.size < MOST_RECORDED) recording.set(key, entry);
}

/** Reads what is added to a file from now on, also when it is renamed and begun again. */
function tail(path: string): { lines(): Generator<string>; close(): void } {
  const splitter = lineSplitter(64 * 1024);
  const stat = () => statSync(path, { throwIfNoEntry: false });
  const first = stat();
  let file = first && { fd: openSync(path, "r"), ino: first.ino, offset: first.size };
  const close = () => {
    if (file) closeSync(file.fd);
    file = undefined;
  };

  function* rest(): Generator<string> {
    while (file) {
      const chunk = Buffer.allocUnsafe(16 * 1024);
      const length = readSync(file.fd, chunk, 0, chunk.length, file.offset);
      if (length === 0) return;
      file.offset += length;
      yield* splitter.push(chunk.subarray(0, length));
    }
  }

  function* lines(): Generator<string> {
    const now = stat();
    yield* rest();
    if (!now || now.ino === file?.ino) return;
    close();
    file = { fd: openSync(path, "r"), ino: now.ino, offset: 0 };
    yield* rest();
  }
  return { lines, close };
}
