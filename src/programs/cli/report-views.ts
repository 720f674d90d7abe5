import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { size } from "../../base/format.js";
import { findReports } from "../../controller/report/find.js";
import { buildPage } from "../../controller/report/page.js";
import { reportMarkdown } from "../../report/forms/markdown.js";
import type { Report } from "../../report/report.js";
import { BLANK, line } from "../../views/line.js";
import { overviewLines, reportLines } from "../../views/report.js";
import { here } from "./command.js";
import { print, printJson, printText } from "./output.js";
import { showProgress } from "./progress.js";

export type ReportOptions = { run?: number; all?: boolean; markdown?: boolean; json?: boolean; html?: string };

export async function showReport(name: string | undefined, options: ReportOptions): Promise<void> {
  const { run, all, markdown, json, html } = options;
  if (name !== undefined && all) throw new UsageError("--all takes no NAME", { remedy: "Give one or the other." });
  const found = await findReports(here(), { name, run, all }, showProgress);
  const reports = found.map(({ report }) => report);

  if (json) return printJson(name === undefined ? reports : reports[0]);
  if (reports.length === 0) return print([line("There is no run to report on. Start one: sandbox up")]);
  if (html) return writePage(html, await buildPage(found));
  if (markdown) return printText(reports.map((report) => reportMarkdown(report)).join("\n"));
  return printReports(reports);
}

async function printReports(reports: Report[]): Promise<void> {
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
