import { readFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { assetPath } from "../../assets.js";
import { UsageError } from "../../base/errors.js";
import { isAncestor } from "../../git/git.js";
import { isUnlanded, sandboxRef } from "../../git/names.js";
import type { Repository } from "../../git/repository.js";
import { assembleReport, commitRanges, rescueOf } from "../../report/assemble.js";
import { applyBranchChanges, standingWork } from "../../report/branch-changes.js";
import { type Digest, digestOf } from "../../report/digest.js";
import { BUDGET, type Chapter, renderPage } from "../../report/page/page.js";
import { Patches } from "../../report/page/patches.js";
import { Transcripts } from "../../report/page/transcripts.js";
import type { Report } from "../../report/report.js";
import type { WorkRange } from "../../report/work-range.js";
import { isActive } from "../../run/summary.js";
import { reportId, type SavedRuns, savedEvents } from "../store/saved-runs.js";
import { compareWithHead } from "./against.js";
import { readPatches } from "./diffs.js";
import { locateWork, readHistory, rescuesNow, uncheckedWork } from "./history.js";
import { earlierRunsOnBranch } from "./work.js";

/** A sandbox whose journals are on the host. */
export type ReportSource = { repository: Repository; savedRuns: SavedRuns; state: Report["state"] };

export type FoundReport = { source: ReportSource; report: Report };

/** Needs no Docker. */
export async function buildReport(source: ReportSource, number = source.savedRuns.record.runs): Promise<Report> {
  const { repository, savedRuns, state } = source;
  const { name, record } = savedRuns;
  if (number > record.runs) {
    throw new UsageError(`${name} has no run ${number}`, { remedy: `Its last run is ${record.runs}.` });
  }
  const run = await digestOf(savedEvents(savedRuns, number));
  const isGoing = isActive(state);
  // A runner that dies cannot write that down.
  if (!run.summary.stopReason && !isGoing) run.summary.state = "interrupted";
  const { from, earlier } = await (run.work ? runsOnBranch(source, run, run.work) : lineage(source, run));
  const to = run.work?.to ?? run.summary.good;
  const runs = [...earlier, run];
  applyBranchChanges(runs);

  const rescues = await rescuesNow(repository, name, record.refs);
  const blocked = run.summary.tasks.filter(({ status }) => status === "blocked");
  const history = await readHistory(repository, { from, to }, [
    ...commitRanges(standingWork(runs)),
    ...blocked.flatMap((task) => rescueOf(name, task, runs, rescues) ?? []),
  ]);
  const about = {
    name,
    id: reportId(savedRuns),
    state,
    asOf: record.keptAt,
    lastRun: record.runs,
    feedback: record.feedback,
  };
  const place = await locateWork(repository, name, to);
  const isUnmerged = history.commits?.size && !history.isMerged;
  const behind = isUnmerged ? await compareWithHead(repository, { from, to }, run.summary.backlog) : undefined;
  const isLeft = number === record.runs && !isGoing;
  const unchecked = isLeft ? await uncheckedWork(repository, name, rescues, run.summary) : null;
  const unlanded = isLeft ? [...rescues].flatMap(([name, { ref }]) => (isUnlanded(name) ? ref : [])) : [];
  return assembleReport({ ...about, run, earlier, unchecked, unlanded }, { ...history, rescues, place, behind });
}

async function runsOnBranch({ repository, savedRuns }: ReportSource, run: Digest, { from }: WorkRange) {
  const digest = (number: number) => digestOf(savedEvents(savedRuns, number));
  return { from, earlier: await earlierRunsOnBranch(repository, run, from, digest) };
}

/** The same for a run of an earlier release, whose journal does not name the base. */
async function lineage(
  { repository, savedRuns }: ReportSource,
  run: Digest,
): Promise<{ from: string; earlier: Digest[] }> {
  const noted = savedRuns.record.refs[sandboxRef(savedRuns.name, "base")];
  // The base has moved past an earlier run where the sandbox was brought up to date after it.
  const base = noted && (await isAncestor(repository, noted, run.start)) ? noted : undefined;
  const earlier: Digest[] = [];
  let first = run;
  while (first.summary.number > 1 && first.start !== base) {
    const before = await digestOf(savedEvents(savedRuns, first.summary.number - 1));
    const belongs = base ? await isAncestor(repository, base, before.start) : before.summary.good === first.start;
    if (!belongs) break;
    earlier.unshift(before);
    first = before;
  }
  return { from: base ?? first.start, earlier };
}

/** The HTML page of these reports, with their diffs, prompts and transcripts. */
export async function buildPage(found: FoundReport[]): Promise<string> {
  const chapters: Chapter[] = [];
  for (const one of found) chapters.push(await chapterOf(one, 1 / found.length));
  const shell = { html: await pageAsset("report.html"), css: await pageAsset("report.css") };
  return renderPage(found[0] ? repositoryName(found[0].source.repository) : "", chapters, shell);
}

export function pageAsset(name: string): Promise<string> {
  return readFile(assetPath(`assets/page/${name}`), "utf8");
}

/** The folder's name, which for a linked worktree is that of the main one. A page gets passed around, so it has no path. */
export function repositoryName({ gitDir }: Repository): string {
  return basename(gitDir).startsWith(".") ? basename(dirname(gitDir)) : basename(gitDir, ".git");
}

export async function chapterOf({ source, report }: FoundReport, share: number): Promise<Chapter> {
  const transcripts = new Transcripts(report.timeline, BUDGET.transcripts * share);
  for await (const event of savedEvents(source.savedRuns, report.run.number)) transcripts.push(event);
  const patches = new Patches(report, BUDGET.patches * share);
  await readPatches(source.repository, patches.ranges, (range, file, line) => patches.add(range, file, line));
  return { report, patches, transcripts, share };
}
