import { readFile } from "node:fs/promises";
import { assetPath } from "../../assets.js";
import { BUDGET, type Chapter, renderPage } from "../../report/page/page.js";
import { Patches } from "../../report/page/patches.js";
import { Transcripts } from "../../report/page/transcripts.js";
import { savedEvents } from "../store/saved-runs.js";
import { readPatches } from "./diffs.js";
import type { FoundReport } from "./find.js";

/** The HTML page of these reports, with their diffs, prompts and transcripts. */
export async function buildPage(found: FoundReport[]): Promise<string> {
  const chapters: Chapter[] = [];
  for (const one of found) chapters.push(await chapterOf(one, 1 / found.length));
  const asset = (name: string) => readFile(assetPath(`assets/page/${name}`), "utf8");
  return renderPage(chapters, { html: await asset("report.html"), css: await asset("report.css") });
}

async function chapterOf({ source, report }: FoundReport, share: number): Promise<Chapter> {
  const transcripts = new Transcripts(report.timeline, BUDGET.transcripts * share);
  for await (const event of savedEvents(source.savedRuns, report.run.number)) transcripts.push(event);
  const patches = new Patches(report, BUDGET.patches * share);
  await readPatches(source.repository, patches.ranges, (range, file, line) => patches.add(range, file, line));
  return { report, patches, transcripts, share };
}
