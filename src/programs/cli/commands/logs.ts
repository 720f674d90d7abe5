import { Command, Option } from "commander";
import { keepHeapSmall } from "../../../base/heap.js";
import type { Logs, Watcher } from "../../../controller/api/logs.js";
import { type Call, callCollector, callLines } from "../../../views/calls.js";
import { BLANK, block, line } from "../../../views/line.js";
import { proxyLogLine } from "../../../views/proxy-log.js";
import { summaryLines } from "../../../views/summary.js";
import { examples, targetOf, wholeNumber } from "../command.js";
import { printingWatcher } from "../follow-run.js";
import { print, printJsonLine, printText, tell } from "../terminal.js";

type Options = {
  follow?: boolean;
  run?: number;
  worker?: number;
  prompts?: boolean;
  transcript?: number;
  proxy?: boolean;
  json?: boolean;
};

export const logsCommand = new Command("logs")
  .description("Show a run from its start. It works on a stopped sandbox too.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .option("-f, --follow", "go on until the run ends, then fetch; Ctrl-C leaves it going")
  .option("--run <n>", "an earlier run; 0 is the last setup with no run", wholeNumber(0))
  .addOption(
    new Option("--worker <n>", "only this worker, and the checks on its work")
      .argParser(wholeNumber(1))
      .conflicts(["transcript", "proxy"]),
  )
  .option("--prompts", "each agent call: prompt, tool calls, reply, duration, tokens, cost, exit")
  .addOption(
    new Option("--transcript <call>", "all that the agent printed in one call")
      .argParser(wholeNumber(1))
      .conflicts(["prompts", "follow", "json"]),
  )
  .addOption(
    new Option("--proxy", "what the proxy allowed and denied").conflicts(["prompts", "transcript", "follow", "run"]),
  )
  .option("--json", "print JSON Lines")
  .addHelpText("after", examples("sandbox logs -f", "sandbox logs billing --run 2 --prompts"))
  .action(async (argument: string | undefined, options: Options, command: Command) => {
    const target = targetOf(command, argument);
    const api = await import("../../../controller/api/logs.js");
    const { run, worker, follow, json, transcript: call } = options;
    if (call) return api.transcript(target, { run, call }, (text) => printText(`${text}\n`));
    if (options.proxy) {
      for await (const entry of api.proxyLog(target))
        await (json ? printJsonLine(entry) : print([proxyLogLine(entry)]));
      return;
    }
    const read = await api.logs(target, { run, worker, follow, fetch: follow, orSetup: true }, (name) =>
      watcherFor(name, options),
    );
    await showOutcome(read, !json && !options.prompts);
  });

function watcherFor(name: string, { prompts, json, follow = false, worker }: Options): Watcher {
  if (!prompts && !json) return printingWatcher(name, { follow, isOneWorker: worker !== undefined });
  keepHeapSmall();
  if (!prompts) return { onEvent: printJsonLine };
  const calls = callCollector();
  const show = async (ended: Call[]) => {
    for (const call of ended) await (json ? printJsonLine(call) : print(callLines(call)));
  };
  return { onEvent: (event) => show(calls.push(event)), onClose: () => show(calls.rest()) };
}

async function showOutcome({ name, run, summary, isLive, isCollected }: Logs, isPlain: boolean): Promise<void> {
  if (run === 0) {
    if (isPlain) await print([...block(summary.why, ""), ...block(summary.detail, "  │ ")]);
  } else if (!summary.stopReason) {
    const next = isLive
      ? `goes on. Follow it: sandbox logs ${name} -f`
      : `was interrupted. Resume it: sandbox up ${name}`;
    tell([BLANK, line(`The run ${next}`, "warning")]);
  } else if (isPlain && !isCollected) await print([BLANK, ...summaryLines(name, summary)]);
}
