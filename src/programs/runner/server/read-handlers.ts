import { createReadStream, existsSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { SandboxError } from "../../../base/errors.js";
import { wholeLines } from "../../../base/lines.js";
import { readStored } from "../../../base/stored.js";
import { parseEvent } from "../../../run/events.js";
import { runSummarySchema } from "../../../run/summary.js";
import { journalFile, SUMMARY_FILE, transcriptFile } from "../../../wire/paths.js";
import type { Reply } from "../../../wire/requests.js";
import { hasHistory, IN_BRANCH } from "../landing/repository.js";
import { outOfMemoryKills } from "../monitor/resource-limits.js";
import type { ToolOptions } from "../process/tool.js";
import { serviceStates } from "../setup/services/index.js";
import { exportWork } from "../workspace/export.js";
import { savedFeedback } from "../workspace/feedback.js";
import { git, revisionInput } from "../workspace/git.js";
import { sendObjects } from "../workspace/lfs.js";
import { findRecord, lastGood } from "../workspace/record.js";
import type { Exchange, Handlers } from "./http2.js";

/** The requests that need only the sandbox's volumes. */
export const readHandlers = {
  state: () => ({}),
  vitals: ({ have }) => vitals(have),
  history: async () => ({ runStarts: await runStarts(), feedback: savedFeedback() }),
  journal: ({ run }, exchange) => sendFile(journalFile(run), exchange),
  transcript: ({ run, call }, exchange) => sendFile(transcriptFile(run, call), exchange),
  follow({ run }, exchange) {
    if (!sendFile(journalFile(run), exchange).found) throw new SandboxError(`there is no run ${run}`);
    return {};
  },
  export: exportWork,
  exportLfs({ oids }, { thenSend }) {
    thenSend((output, signal) => sendObjects(oids, output, signal));
    return {};
  },
} satisfies Handlers;

function sendFile(path: string, { thenSend }: Exchange): { found: boolean } {
  const found = existsSync(path);
  if (found) thenSend((output, signal) => pipeline(createReadStream(path), output, { end: false, signal }));
  return { found };
}

async function runStarts(): Promise<string[]> {
  const starts: string[] = [];
  for (let start = await startOf(1); start; start = await startOf(starts.length + 1)) starts.push(start);
  return starts;
}

/** Undefined where there is no such run, or a kill left its journal empty. */
async function startOf(run: number): Promise<string | undefined> {
  if (!existsSync(journalFile(run))) return undefined;
  for await (const line of wholeLines(createReadStream(journalFile(run)))) return parseEvent(line).time;
  return undefined;
}

/** The agent can make git hang, or leave it no memory. */
const DEADLINE_MS = 5_000;

/** `have` are the tips that the host has. This changes nothing, so it may run alongside other requests. */
async function vitals(have: string[]): Promise<Reply<"vitals">> {
  const [[counted], services] = await Promise.all([Promise.allSettled([countUnfetched(have)]), serviceStates()]);
  return { oomKills: outOfMemoryKills(), unfetched: counted.status === "fulfilled" ? counted.value : null, services };
}

/** The branch is ahead of the clone where other workers have landed tasks. */
async function countUnfetched(have: string[]): Promise<number> {
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const commitsOf = (tip: string, where: ToolOptions = {}) =>
    git(["rev-list", "--ignore-missing", "--stdin"], { ...where, input: revisionInput([tip], have), signal });
  const inClone = await commitsOf("HEAD");
  const tip = findRecord() && lastGood(readStored(SUMMARY_FILE, runSummarySchema));
  const landed = tip && (await hasHistory(tip)) ? await commitsOf(tip, IN_BRANCH) : "";
  return new Set(`${inClone}\n${landed}`.match(/.+/g)).size;
}
