import { UsageError } from "../../base/errors.js";
import { keepHeapSmall } from "../../base/heap.js";
import { fetchWork } from "../../controller/sandbox/fetch.js";
import { followRun } from "../../controller/sandbox/follow.js";
import { readJournal, readTranscript } from "../../controller/sandbox/journal.js";
import { readProxyEntries } from "../../controller/sandbox/proxy.js";
import type { Sandbox } from "../../controller/sandbox/sandbox.js";
import { readStatus } from "../../controller/sandbox/status.js";
import type { RunEvent } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { isActive, type RunSummary, summarize } from "../../run/summary.js";
import { type Call, callCollector, callLines } from "../../views/calls.js";
import { eventView } from "../../views/events.js";
import { BLANK, block, line } from "../../views/line.js";
import { proxyLogLine } from "../../views/proxy-log.js";
import { summaryLines } from "../../views/summary.js";
import { print, printJsonLine, printText, tell } from "./output.js";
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
      ? await followRun(sandbox, { run, since: 1 }, { onEvent: view.show })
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
    applyEvent(state, event);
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

async function showDecisions(sandbox: Sandbox, { json }: LogOptions): Promise<void> {
  for await (const decision of readProxyEntries(sandbox))
    await (json ? printJsonLine(decision) : print([proxyLogLine(decision)]));
}
