import { oneLine } from "../../base/format.js";
import * as say from "../forms/wording.js";
import type { Report } from "../report.js";
import { type Html, h, markupOf } from "./html.js";
import { type Chapter, pageBody, pageTitle } from "./page.js";
import type { Workers } from "./workers.js";

/** A sandbox on the page that is served. `trouble` says why it cannot be kept current. */
export type LiveChapter = { chapter: Chapter; workers: Workers | undefined; trouble: string | undefined };

/** The markup that belongs inside the element with this id. */
export type Part = { id: string; markup: string };

const NO_RUN: say.Statement = { mood: "quiet", lead: "No run yet", rest: "It shows here once sandbox up starts one." };

/** The page that is served, in the parts that its script replaces. */
export class LivePage {
  /** The reports can take megabytes, and seldom change. */
  private rendered: { chapters: Chapter[]; markup: string } | undefined;

  constructor(
    private readonly repository: string,
    private readonly shown: { sandboxes: LiveChapter[] },
  ) {}

  title(): string {
    if (this.shown.sandboxes.length === 0) return say.joined([NO_RUN.lead, this.repository]);
    const states = this.shown.sandboxes.map((sandbox) => statusOf(sandbox).lead);
    const title = pageTitle(this.repository, this.chapters());
    return say.joined([new Set(states).size === 1 && states[0], title]);
  }

  body(): string {
    const chapters = this.chapters();
    const before = this.rendered?.chapters;
    if (!this.rendered || chapters.length !== before?.length || chapters.some((one, index) => one !== before[index])) {
      const placed = chapters.map((chapter, index) => ({ ...chapter, live: h("div.part", { id: `now-${index}` }) }));
      this.rendered = { chapters, markup: markupOf(pageBody(this.repository, placed)) };
    }
    return this.rendered.markup;
  }

  /** A part comes before those that lie within it. */
  parts(now: number): Part[] {
    const { sandboxes } = this.shown;
    const statuses = sandboxes.map((sandbox) =>
      statusLine(statusOf(sandbox), sandboxes.length > 1 && `${sandbox.chapter.report.name}: `),
    );
    const panels = sandboxes.map(({ chapter, workers, trouble }, index) => {
      // While the sandbox is out of reach, the panel stays as it was.
      const panel = say.isGoing(chapter.report) && workers?.render(now);
      return trouble ? [] : { id: `now-${index}`, markup: markupOf(panel) };
    });
    return [
      { id: "report", markup: this.body() },
      { id: "title", markup: markupOf(this.title()) },
      { id: "status", markup: markupOf(statuses.length > 0 ? statuses : statusLine(NO_RUN)) },
      ...panels.flat(),
    ];
  }

  private chapters(): Chapter[] {
    return this.shown.sandboxes.map(({ chapter }) => chapter);
  }
}

function statusLine({ mood, lead, rest }: say.Statement, name: string | false = false): Html {
  return h(`p.status.${mood}`, name, h("b.tinted", lead), " ", h("span.faint", oneLine(rest, 200)));
}

function statusOf({ chapter: { report }, trouble }: LiveChapter): say.Statement {
  if (trouble) return { mood: "bad", lead: "Connection lost", rest: `Trying again: ${trouble}` };
  return say.isGoing(report) ? { mood: "good", lead: "Live", rest: say.tally(report) } : endOf(report);
}

function endOf(report: Report): say.Statement {
  const { stopReason } = report.run;
  const { mood } = say.ending(report);
  if (stopReason) return { mood, lead: `The run has ended (${stopReason})`, rest: say.tally(report) };
  return { mood, lead: "The run was interrupted", rest: say.tally(report) };
}
