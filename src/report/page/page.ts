import { clip, dollars, duration, oneLine } from "../../base/format.js";
import { actions } from "../forms/actions.js";
import * as say from "../forms/wording.js";
import { excerptOf } from "../phrases.js";
import type { Flag, Report, Step } from "../report.js";
import { chart } from "./chart.js";
import { action, type Content, fill, fold, Html, h, marked, within } from "./html.js";
import type { Patches } from "./patches.js";
import { stepRow } from "./steps.js";
import { blockedItem, doneItem, flagItem, titled } from "./tasks.js";
import type { Transcripts } from "./transcripts.js";

/** In bytes, for a whole page. `rows` is for each long list, besides the patches and transcripts in it. */
export const BUDGET = { transcripts: 4_000_000, patches: 3_000_000, rows: 750_000, notes: 150_000 };
const FILE_ROWS = 2_000;

/** `share` is this report's part of the budget. `live` stands above the figures, on a page that is served. */
export type Chapter = { report: Report; patches: Patches; transcripts: Transcripts; share: number; live?: Html };

/** One page that needs nothing else: no script, font or image. */
export function renderPage(repository: string, chapters: Chapter[], shell: { html: string; css: string }): string {
  return fill(shell.html, {
    title: h("title", pageTitle(repository, chapters)),
    style: h("style", new Html(shell.css)),
    body: pageBody(repository, chapters),
  });
}

export function pageTitle(repository: string, chapters: Chapter[]): string {
  return oneLine(`${repository}: ${chapters.map(({ report }) => say.title(report)).join("; ")}`, 200);
}

export function pageBody(repository: string, chapters: Chapter[]): Content {
  const reports = chapters.map(({ report }) => report);
  return [h("p.repository", repository), reports.length > 1 && overview(reports), chapters.map(article)];
}

function anchor({ id }: Report, part: string): string {
  return `${id.replace("@", "_")}_${part}`;
}

function overview(reports: Report[]): Html {
  const row = (report: Report) => {
    const [ending, verdict] = [say.ending(report), say.verdict(report)];
    const link = h("a", { href: `#${anchor(report, "top")}` }, say.handleOf(report));
    const said = [ending, verdict].map(({ mood, lead }) => [" · ", h(`span.tinted.${mood}`, lead)]);
    return fold([link, said], say.tally(report));
  };
  return h("nav.overview", h("h1", `${reports.length} sandboxes`), h("div.card.top", reports.map(row)));
}

function article(chapter: Chapter): Html {
  const { report } = chapter;
  const { run, work, timeline } = report;
  const places = new Map(timeline.map((step, index) => [step, index]));
  const idOf = (step: Step) => anchor(report, `step-${places.get(step)}`);
  const items = work.cautions.map((text) => h("li", oneLine(text, 400)));
  const cautions = items.length > 0 && h("ul.cautions", items);
  return h(
    "article.report",
    { id: anchor(report, "top") },
    h("header", h("h1", say.title(report)), h("p.faint", say.subtitle(report))),
    h(
      "div.card.top",
      h("div.item", statement(say.ending(report)), run.detail && h("pre", excerptOf(run.detail, 30))),
      h("div.item", statement(say.verdict(report), cautions)),
      say.leftBehind(report).map((left) => h("div.item", statement(left))),
    ),
    chapter.live,
    h("div.card.top", tiles(report), chart(report, idOf)),
    sections(chapter, idOf),
  );
}

function statement({ mood, lead, rest }: say.Statement, below?: Content): Html {
  const text = h("p", h(`b.tinted.${mood}`, `${lead}: `), oneLine(rest, 600));
  return h("div.lead", h(`span.mark.${mood}`, say.MARKS[mood]), h("div", text, below));
}

function tiles(report: Report): Html {
  const { counts, flagged, done, run } = report;
  const { questions, failures } = say.splitBlocked(report);
  const tile = (figure: string, label: string, target: string | false, mood?: say.Mood | false) => {
    const href = target ? `#${anchor(report, target)}` : undefined;
    return h(`a.tile${mood ? `.${mood}` : ""}`, { href }, h("b", figure), label);
  };
  return h(
    "nav.tiles",
    tile(`${counts.done} of ${counts.total}`, "done", done.length > 0 && "done"),
    failures.length === 0 && questions.length > 0
      ? tile(`${questions.length}`, "to answer", "questions", "warning")
      : tile(`${failures.length}`, "blocked", failures.length > 0 && "blocked", failures.length > 0 && "bad"),
    tile(`${flagged.length}`, "flagged", flagged.length > 0 && "flagged", flagged.length > 0 && "warning"),
    tile(duration(run.ms), "time", "spent"),
    tile(run.cost === null ? "–" : dollars(run.cost), "cost", "spent"),
  );
}

function sections({ report, patches, transcripts, share }: Chapter, idOf: (step: Step) => string): Content {
  const { blocked, flagged, done, open, feedback, timeline } = report;
  const { questions, failures } = say.splitBlocked(report);
  const section = (key: keyof typeof say.TITLES, note: string, content: Content) => {
    const heading = h("h2", say.TITLES[key], " ", h("span.faint", note));
    return h("section", { id: anchor(report, key) }, heading, h("div.card", content));
  };
  const command = say.reportCommand(report, "--json");
  const listOf = <T>(key: keyof typeof say.TITLES, items: T[], bytes: number, render: (item: T) => Content) =>
    items.length > 0 && section(key, `${items.length}`, within(items, bytes * share, render, command));
  const files = Math.max(3, Math.min(200, Math.floor((FILE_ROWS * share) / (done.length + blocked.length))));
  const diffs = { patches, files };
  const isFirstOfFile = (flag: Flag) =>
    flag === flagged.find(({ kind, path }) => kind === flag.kind && path === flag.path);
  const next = actions(report).map(({ label, command }) => action(label, command));
  const rowOf = (step: Step) => stepRow(step, idOf(step), transcripts);

  return [
    listOf("questions", questions, BUDGET.rows + BUDGET.patches, (task) => blockedItem(task, diffs)),
    listOf("blocked", failures, BUDGET.rows + BUDGET.patches, (task) => blockedItem(task, diffs)),
    listOf("flagged", flagged, BUDGET.rows + BUDGET.patches, (flag) => [
      flag === flagged.find(({ kind }) => kind === flag.kind) && h("h3.group", say.FLAG_KINDS[flag.kind]),
      flagItem(flag, report, diffs, isFirstOfFile(flag)),
    ]),
    listOf("done", done, BUDGET.rows + BUDGET.patches, (task) => doneItem(task, report, diffs)),
    listOf("open", open, BUDGET.notes / 10, (task) => fold(marked("quiet", titled(task)), oneLine(task.why, 200))),
    listOf("feedback", feedback, BUDGET.notes, ({ about, text }) =>
      h("div.item", h("p.facts", oneLine(about, 200)), h("p.note", clip(text, 4_000))),
    ),
    listOf("remarks", say.remarks(report), BUDGET.notes, ({ text, command }) =>
      h("div.item", h("p.note", clip(text, 1_000)), command && action("If that is needed", command)),
    ),
    next.length > 0 && section("next", "", h("div.item", next)),
    section("spent", say.spent(report), within(timeline, (BUDGET.rows + BUDGET.transcripts) * share, rowOf, command)),
  ];
}
