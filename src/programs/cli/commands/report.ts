import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { messageOf, UsageError } from "../../../base/errors.js";
import { size } from "../../../base/format.js";
import type { Target } from "../../../controller/api/results.js";
import { BLANK, line } from "../../../views/line.js";
import { examples, someText, targetOf, wholeNumber } from "../command.js";
import { print, printJson, printText, tell } from "../terminal.js";
import { untilInterrupted } from "../until-interrupted.js";

type ReportOptions = {
  run?: number;
  all?: boolean;
  markdown?: boolean;
  json?: boolean;
  html?: string;
  serve?: boolean;
  port?: number;
};

export const reportCommand = new Command("report")
  .description("Show what happened, what needs you and what is safe to merge. It works after rm too.")
  .argument("[NAME]", "the sandbox, or NAME@N for an earlier one of that name (default: all)")
  .addOption(new Option("--run <n>", "an earlier run").argParser(wholeNumber(1)).conflicts("all"))
  .option("--all", "the removed sandboxes too")
  .addOption(new Option("--markdown", "print Markdown").conflicts(["json", "html"]))
  .addOption(new Option("--json", "print JSON: one report with NAME, else an array").conflicts("html"))
  .option("--html <file>", "write one page with a timeline, diffs and transcripts; - prints it", someText)
  .addOption(
    new Option(
      "--serve",
      "serve that page on localhost until Ctrl-C, kept current, with each worker's output",
    ).conflicts(["run", "all", "markdown", "json", "html"]),
  )
  .option("--port <n>", "the port for --serve (default: any that is free)", wholeNumber(0))
  .addHelpText(
    "after",
    examples(
      "sandbox report",
      "sandbox report --serve",
      "sandbox report billing --html night.html",
      "sandbox report billing --run 2 --json",
    ),
  )
  .action(async (argument: string | undefined, options: ReportOptions, command: Command) => {
    const { serve, port } = options;
    if (port !== undefined && !serve) throw new UsageError("--port needs --serve", { remedy: "Give both or neither." });
    const target = targetOf(command, argument);
    await (serve ? servePage(target, port) : showReport(target, options));
  });

async function servePage(target: Target, port: number | undefined): Promise<void> {
  const { serveReports } = await import("../../../controller/api/serve-report.js");
  const served = await serveReports(target, port);
  await untilInterrupted(served, async () => {
    await print([line(served.url)]);
    tell([line("Open this in a browser. Ctrl-C ends the page, and leaves the run going.", "quiet")]);
  });
}

async function showReport(target: Target, options: ReportOptions): Promise<void> {
  const { run, all, markdown, json, html } = options;
  const { name } = target;
  if (name !== undefined && all) throw new UsageError("--all takes no NAME", { remedy: "Give one or the other." });
  const { buildPage, findReports, reportMarkdown } = await import("../../../controller/api/shipping.js");
  const found = await findReports(target, { name, run, all });
  const reports = found.map(({ report }) => report);

  if (json) return printJson(name === undefined ? reports : reports[0]);
  if (reports.length === 0) return print([line("There is no run to report on. Start one: sandbox up")]);
  if (html) return writePage(html, await buildPage(found));
  if (markdown) return printText(reports.map((report) => reportMarkdown(report)).join("\n"));
  const { overviewLines, reportLines } = await import("../../../views/report.js");
  if (reports.length > 1) await print(overviewLines(reports));
  const rule = reports.length > 1 ? [BLANK, line("─".repeat(60), "quiet")] : [];
  for (const report of reports) await print([...rule, ...reportLines(report)]);
}

async function writePage(file: string, page: string): Promise<void> {
  if (file === "-") return printText(page);
  await writeFile(file, page).catch((cause: unknown) => {
    throw new UsageError(`cannot write ${file}`, { cause, detail: messageOf(cause) });
  });
  await print([line(`Wrote ${resolve(file)} (${size(Buffer.byteLength(page))})`)]);
}
