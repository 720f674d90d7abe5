import { type Command, Option } from "commander";
import { chosenSandbox, examples, wholeNumber } from "./command.js";
import type { LogOptions } from "./log-views.js";

export function addLogs(program: Command): void {
  program
    .command("logs")
    .description("show a run from its start; works on a stopped sandbox too")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .option("-f, --follow", "go on until the run ends, then fetch; Ctrl-C leaves it going")
    .option("--run <n>", "an earlier run; 0 is the last setup with no run", wholeNumber(0))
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
    .action(async (argument: string | undefined, options: LogOptions, command: Command) => {
      const { showLogs } = await import("./log-views.js");
      await using sandbox = await chosenSandbox(command, argument);
      await showLogs(sandbox, options);
    });
}
