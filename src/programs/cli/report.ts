import { type Command, Option } from "commander";
import { examples, nameOf, someText, wholeNumber } from "./command.js";
import type { ReportOptions } from "./report-views.js";

export function addReport(program: Command): void {
  program
    .command("report")
    .description("what happened, what needs you and what is safe to merge; works after rm too")
    .argument("[NAME]", "the sandbox, or NAME@N for an earlier one of that name (default: all)")
    .addOption(new Option("--run <n>", "an earlier run").argParser(wholeNumber(1)).conflicts("all"))
    .option("--all", "the removed sandboxes too")
    .addOption(new Option("--markdown", "print Markdown").conflicts(["json", "html"]))
    .addOption(new Option("--json", "print JSON: one report with NAME, else an array").conflicts("html"))
    .option("--html <file>", "write one page with a timeline, diffs and transcripts; - prints it", someText)
    .addHelpText(
      "after",
      examples("sandbox report", "sandbox report billing --html night.html", "sandbox report billing --run 2 --json"),
    )
    .action(async (argument: string | undefined, options: ReportOptions, command: Command) => {
      const { showReport } = await import("./report-views.js");
      await showReport(nameOf(command, argument), options);
    });
}
