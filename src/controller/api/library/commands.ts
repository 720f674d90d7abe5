import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import type { Report } from "../../../report/report.js";
import { listTasks } from "../project.js";
import type { SandboxWork, Target } from "../results.js";
import * as api from "../sandbox.js";
import { buildPage, findReport, findReports, reportMarkdown } from "../shipping.js";
import type {
  Denial,
  Options,
  Outcome,
  RunOptions,
  SandboxOptions,
  SeveralOptions,
  Status,
  Task,
  Vitals,
  Work,
} from "../types.js";
import { flag, parseOptions, positive, text } from "./options.js";

// This folder is what src/index.ts publishes. It checks a program's options, and calls the same functions as the CLI.

export async function status(options: SandboxOptions = {}): Promise<Status & Vitals> {
  return api.status(parseOptions("status", {}, options)[0]);
}

/** Lists the repository's sandboxes, by name. */
export async function list(options: Options = {}): Promise<Status[]> {
  return api.list(parseOptions("list", {}, options)[0]);
}

/** Updates the branch and the refs, and touches no working tree. It returns undefined if there is no workspace yet. */
export async function fetch(options: SandboxOptions = {}): Promise<Work | undefined> {
  return (await api.fetch(parseOptions("fetch", {}, options)[0])).work;
}

/** Ends the run after this iteration, or now, waits for that, and fetches. */
export async function stop(options: SandboxOptions & { now?: boolean } = {}): Promise<Work | undefined> {
  return (await api.stop(...parseOptions("stop", { now: flag }, options))).work;
}

/** Ends the run, fetches, and stops the containers. Everything is kept. */
export function down(options: SeveralOptions): Promise<Outcome[]>;
export function down(options?: SandboxOptions): Promise<Work | undefined>;
export async function down(options: SandboxOptions = {}): Promise<Outcome[] | Work | undefined> {
  const [target, choice] = parseOptions("down", SEVERAL, options);
  return onOneOrSeveral(target, choice, api.down);
}

type Removing = { force?: boolean; onlyOwn?: boolean };

/**
 * Ends the run, fetches, and deletes the sandbox. If the fetch fails it rejects and deletes nothing, unless forced.
 * With `onlyOwn`, which an unforced `all` implies, it also rejects where the sandbox was made in another copy of this
 * folder.
 */
export function remove(options: SeveralOptions & Removing): Promise<Outcome[]>;
export function remove(options?: SandboxOptions & Removing): Promise<Work | undefined>;
export async function remove(options: SandboxOptions & Removing = {}): Promise<Outcome[] | Work | undefined> {
  const [target, given] = parseOptions("remove", { force: flag, onlyOwn: flag, ...SEVERAL }, options);
  const { force, onlyOwn = given.all && !force } = given;
  return onOneOrSeveral(target, given, (one) => api.remove(one, { force, onlyOwn }));
}

const SEVERAL = { names: z.array(z.string()).optional(), all: flag };

async function onOneOrSeveral(
  target: Target,
  { names, all }: { names?: string[]; all?: boolean },
  act: (target: Target) => Promise<SandboxWork>,
): Promise<Outcome[] | Work | undefined> {
  if (!names && !all) return (await act(target)).work;
  if (target.name !== undefined || (names && all)) throw new UsageError("give only one of `name`, `names` and `all`");
  const outcomes: Outcome[] = [];
  for await (const outcome of api.onEach(target, names ?? "all", act)) outcomes.push(outcome);
  return outcomes;
}

/** Widens the allowlist of a running sandbox, until it is removed. A rule is written as in `network.allow`. */
export async function allow(options: SandboxOptions & { rules: string[] }): Promise<void> {
  const [target, { rules }] = parseOptions("allow", { rules: z.array(z.string()).min(1) }, options);
  await api.allow(target, rules);
}

/** Lists what the proxy has refused, the most frequent first. */
export async function denied(options: SandboxOptions = {}): Promise<Denial[]> {
  return (await api.denied(parseOptions("denied", {}, options)[0])).denials;
}

/** Reads a backlog: a file, a folder, a tracker such as "github", or by default the one that `up` would find. It needs no Docker. */
export async function tasks(options: Options & { source?: string } = {}): Promise<Task[]> {
  const [context, { source }] = parseOptions("tasks", { source: text }, options);
  return (await listTasks(context, source)).tasks;
}

/** Returns what `sandbox report NAME` shows, as data or as text. It works after `remove`, and with no Docker. */
export function report(options?: RunOptions & { format?: undefined }): Promise<Report>;
export function report(options: RunOptions & { format: "markdown" | "html" }): Promise<string>;
export async function report(options: RunOptions & { format?: string } = {}): Promise<Report | string> {
  const shape = { run: positive, format: z.enum(["markdown", "html"]).optional() };
  const [target, { run, format }] = parseOptions("report", shape, options);
  const found = await findReport(target, { name: target.name, run });
  if (format === "html") return buildPage([found]);
  return format === "markdown" ? reportMarkdown(found.report) : found.report;
}

/** Reports on the repository's sandboxes or, if it has none, on the last that it had. `all` adds every removed one. */
export async function reports(options: Options & { all?: boolean } = {}): Promise<Report[]> {
  const [context, choice] = parseOptions("reports", { all: flag }, options);
  return (await findReports(context, choice)).map((found) => found.report);
}
