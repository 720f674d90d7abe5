import { keepHeapSmall } from "../heap.js";
import type { RunEvent } from "../protocol/events.js";
import { UsageError } from "../protocol/failure.js";
import { apply } from "../protocol/reduce.js";
import { emptyState } from "../protocol/state.js";
import { isActive, type RunSummary, summarize } from "../protocol/summary.js";
import { type Call, callCollector, callLines } from "../report/calls.js";
import { decisionLine } from "../report/decisions.js";
import { eventView } from "../report/events.js";
import { BLANK, block, line } from "../report/line.js";
import { summaryLines } from "../report/summary.js";
import { readJournal, readTranscript } from "../sandbox/agent/journal.js";
import { fetchWork } from "../sandbox/fetch.js";
import { followRun } from "../sandbox/follow.js";
import { forEachDecision } from "../sandbox/proxy/log.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { readStatus } from "../sandbox/status.js";
import { print, printJsonLine, printText, tell } from "./output.js";
import { showProgress } from "./progress.js";
import { closeRun } from "./watch.js";

export type LogOptions = {
  follow?: boolean;
  run?: number;
  prompts?: boolean;
  transcript?: number;
  proxy?: boolean;
  json?: boolean;
};

export async function showLogs(sandbox: Sandbox, options: LogOptions): Promise<void> {
  if (options.proxy) return showDecisions(sandbox, options);
  const { name, state, run: last } = await readStatus(sandbox);
  const run = options.run ?? last?.number ?? 0;
  if (options.transcript) return showTranscript(sandbox, run, options.transcript);

  const isLast = run === last?.number;
  const isLive = isLast && isActive(state);
  const view = viewFor(name, options);
  const summary =
    isLive && options.follow
      ? await followRun({ sandbox, run, since: 1 }, { onEvent: view.show, emit: showProgress })
      : await replay(sandbox, run, view.show);
  if (!summary) {
    const remedy = last ? `Its last run is ${last.number}.` : `Start one: sandbox up ${name}`;
    throw new UsageError(`${name} has no run ${options.run ?? "yet"}`, { remedy });
  }
  await view.end();

  const isPlain = !options.json && !options.prompts;
  if (run === 0) return isPlain ? print([...block(summary.why, ""), ...block(summary.detail, "  │ ")]) : undefined;
  if (isPlain && summary.stopReason) {
    return options.follow && isLast ? closeRun(sandbox, summary) : print([BLANK, ...summaryLines(name, summary)]);
  }
  if (options.follow) await fetchWork(sandbox);
  if (summary.stopReason) return;
  const next = isLive
    ? `goes on. Follow it: sandbox logs ${name} -f`
    : `was interrupted. Resume it: sandbox up ${name}`;
  tell([BLANK, line(`The run ${next}`, "warning")]);
}

function viewFor(name: string, { prompts, json }: LogOptions) {
  keepHeapSmall();
  const calls = callCollector();
  const lines = eventView(name);
  const showCalls = async (ended: Call[]) => {
    for (const call of ended) await (json ? printJsonLine(call) : print(callLines(call)));
  };
  const show = (event: RunEvent) => {
    if (prompts) return showCalls(calls.push(event));
    return json ? printJsonLine(event) : print(lines(event));
  };
  return { show, end: () => showCalls(calls.rest()) };
}

async function replay(
  sandbox: Sandbox,
  run: number,
  show: (event: RunEvent) => unknown,
): Promise<RunSummary | undefined> {
  const state = emptyState();
  const found = await readJournal(sandbox, run, (event) => {
    apply(state, event);
    return show(event);
  });
  return found ? summarize(state) : undefined;
}

async function showTranscript(sandbox: Sandbox, run: number, call: number): Promise<void> {
  if (await readTranscript(sandbox, run, call, (text) => printText(`${text}\n`))) return;
  throw new UsageError(`run ${run} has no call ${call}`, {
    remedy: `List its calls: sandbox logs ${sandbox.identity.name} --run ${run} --prompts`,
  });
}

function showDecisions(sandbox: Sandbox, { json }: LogOptions): Promise<void> {
  return forEachDecision(sandbox, (decision) => (json ? printJsonLine(decision) : print([decisionLine(decision)])));
}
