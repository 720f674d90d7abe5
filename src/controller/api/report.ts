import * as z from "zod";
import { reportMarkdown } from "../../report/forms/markdown.js";
import type { Report } from "../../report/report.js";
import { findReport, findReports } from "../report/find.js";
import { buildPage } from "../report/page.js";
import { choice, contextFrom, emitOf, parseOptions, runOption } from "./options.js";
import type { Options, RunOptions } from "./types.js";

/** What `sandbox report NAME` shows, as data or in one of its forms. It works after `remove`, and with no Docker. */
export function report(options?: RunOptions & { format?: undefined }): Promise<Report>;
export function report(options: RunOptions & { format: "markdown" | "html" }): Promise<string>;
export async function report(options: RunOptions & { format?: string } = {}): Promise<Report | string> {
  const { run, format } = parseOptions(
    "report",
    { run: runOption, format: z.enum(["markdown", "html"]).optional() },
    options,
  );
  const found = await findReport(contextFrom(options), { name: options.name, run }, emitOf(options));
  if (format === "html") return buildPage([found]);
  return format === "markdown" ? reportMarkdown(found.report) : found.report;
}

/** Those on the repository's sandboxes or, if it has none, on the last that it had. `all` adds every removed one. */
export async function reports(options: Options & { all?: boolean } = {}): Promise<Report[]> {
  const { all } = parseOptions("reports", { all: choice }, options);
  return (await findReports(contextFrom(options), { all }, emitOf(options))).map((found) => found.report);
}
