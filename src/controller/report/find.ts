import { explain, messageOf, UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import type { Emit } from "../../base/progress.js";
import { openRepository, type Repository } from "../../git/repository.js";
import { listSandboxes, onlyOne, preferBranch } from "../sandbox/find.js";
import { checkName } from "../sandbox/name.js";
import type { Context, Sandbox } from "../sandbox/sandbox.js";
import { allSavedFolders, openSavedRuns, reportId, type SavedRuns, type SavedRunsFolder } from "../store/saved-runs.js";
import { buildReport, type FoundReport, type ReportSource } from "./build.js";
import { noRunYet, refresh } from "./save-runs.js";

export type Choice = {
  name?: string | undefined;
  run?: number | undefined;
  /** With no name: the removed sandboxes too. */
  all?: boolean | undefined;
};

/** The report on the named sandbox, or those on all. A run can be chosen only where one sandbox is meant. */
export async function findReports(context: Context, choice: Choice): Promise<FoundReport[]> {
  if (choice.name !== undefined || choice.run !== undefined) return [await findReport(context, choice)];
  const sources = await findSources(context, choice.all ?? false);
  return eachOrWarn(sources, context.emit, async (source) => ({ source, report: await buildReport(source) }));
}

/** The report on the named sandbox. With no name it is the only one or, of several, the current branch's. */
export async function findReport(context: Context, { name, run }: Choice): Promise<FoundReport> {
  const source = name === undefined ? onlySource(await findSources(context, false)) : await findSubject(context, name);
  return { source, report: await buildReport(source, run) };
}

/** The sandbox called NAME or, if there is none, the last that was. NAME@N is the Nth to have had the name. */
async function findSubject(context: Context, handle: string): Promise<ReportSource> {
  const [, name = handle, number] = /^(.*)@([1-9]\d{0,8})$/.exec(handle) ?? [];
  checkName(name);
  const repository = await openRepository(context.cwd);
  const all = await allSavedFolders(repository);
  const savedFolders = all.filter((saved) => saved.name === name);
  const saved = number ? savedFolders.find((one) => one.number === Number(number)) : savedFolders.at(-1);
  const numbered = number && saved ? await openSavedRuns(saved) : undefined;
  if (numbered?.record.removed) return fromCopy(repository, numbered);

  const sandboxes = (await sandboxesOrNone(context, savedFolders, name)) ?? [];
  await using sandbox = sandboxes.find(({ identity }) => identity.name === name);
  const current = sandbox && (await refresh(sandbox));
  const chosen = current && (!number || current.savedRuns.number === Number(number)) ? current : undefined;
  if (!chosen && sandbox && !number)
    throw noRunYet(name, saved && `The last of its name: sandbox report ${reportId(saved)}`);
  const source = chosen ?? (saved && fromCopy(repository, await openSavedRuns(saved)));
  if (!source) {
    const known = [...sandboxes.map(({ identity }) => identity.name), ...all.map(reportId)];
    throw new UsageError(
      `this repository has no sandbox named ${handle}, and no report of one`,
      known.length > 0 ? { detail: `It has:\n${known.join("\n")}` } : { remedy: "Make one with: sandbox up" },
    );
  }
  if (!number) mention(savedFolders, [source], context.emit);
  return source;
}

/** The repository's sandboxes or, if it has none, the last that it had. `all` adds every removed one. */
async function findSources(context: Context, all: boolean): Promise<ReportSource[]> {
  const repository = await openRepository(context.cwd);
  const savedFolders = await allSavedFolders(repository);
  const sandboxes = await sandboxesOrNone(context, savedFolders);
  const current = await eachOrWarn(sandboxes ?? [], context.emit, async (handle) => {
    await using sandbox = handle;
    const source = await refresh(sandbox);
    if (!source) context.emit({ type: "info", text: `${sandbox.identity.name} has no run yet` });
    return source;
  });
  const others = savedFolders.filter((saved) => !isAmong(saved, current));
  const copies = (await eachOrWarn(others, context.emit, openSavedRuns, current.length === 0)).map((savedRuns) =>
    fromCopy(repository, savedRuns),
  );
  if (all) return [...current, ...copies];

  const present = sandboxes ? current : copies.filter(({ state }) => state === "unknown");
  const latest = copies
    .toSorted((a, b) => a.savedRuns.record.keptAt.localeCompare(b.savedRuns.record.keptAt))
    .slice(-1);
  const sources = present.length > 0 || sandboxes?.length ? present : latest;
  mention(savedFolders, sources, context.emit);
  return sources;
}

function onlySource(sources: ReportSource[]): ReportSource {
  const [first] = sources;
  if (!first) {
    throw new UsageError("this repository has no run to report on", { remedy: "Start one: sandbox up" });
  }
  const known = sources.map(({ savedRuns, state }) => (state === "removed" ? reportId(savedRuns) : savedRuns.name));
  const meant = preferBranch(sources, first.repository, ({ savedRuns }) => savedRuns.name);
  return onlyOne(meant, undefined, known);
}

/** One that cannot be read does not hide the others, and is an error only where none can. */
async function eachOrWarn<T, R>(
  items: T[],
  emit: Emit,
  read: (item: T) => Promise<R | undefined>,
  isFatal = true,
): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  for (const item of items) {
    const result = await read(item).catch((error: unknown) => void failures.push(error));
    if (result) results.push(result);
  }
  if (failures.length > 0 && failures.length === items.length && isFatal) throw failures[0];
  for (const error of failures) emit({ type: "warning", text: explain(error) });
  return results;
}

/** Undefined where Docker cannot be had, and there are copies to read instead. */
function sandboxesOrNone(
  context: Context,
  savedFolders: SavedRunsFolder[],
  meant?: string,
): Promise<Sandbox[] | undefined> {
  return listSandboxes(context, meant).catch((error: unknown) => {
    if (savedFolders.length === 0) throw error;
    return void context.emit({
      type: "warning",
      text: `${messageOf(error)}, so this is from the copy on this machine`,
    });
  });
}

export function fromCopy(repository: Repository, savedRuns: SavedRuns): ReportSource {
  return { repository, savedRuns, state: savedRuns.record.removed ? "removed" : "unknown" };
}

function isAmong({ folder }: SavedRunsFolder, sources: ReportSource[]): boolean {
  return sources.some(({ savedRuns }) => savedRuns.folder === folder);
}

function mention(savedFolders: SavedRunsFolder[], shown: ReportSource[], emit: Emit): void {
  const ids = savedFolders.filter((saved) => !isAmong(saved, shown)).map(reportId);
  if (ids.length > 0) emit({ type: "info", text: `also kept: ${list(ids)}. See one: sandbox report ${ids.at(-1)}` });
}
