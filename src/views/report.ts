import { count, list, oneLine, shortHash } from "../base/format.js";
import { actions } from "../report/forms/actions.js";
import * as say from "../report/forms/wording.js";
import { excerptOf } from "../report/phrases.js";
import type { BlockedTask, DoneTask, Flag, Report } from "../report/report.js";
import { BLANK, block, headedTable, type Line, line, table } from "./line.js";
import { questionLines } from "./steering.js";

const OUTPUT_LINES = 10;
const NOTE_LINES = 8;
const MOST_COMMITS = 3;
/** Beyond so many done tasks, their commits would push what needs a decision off the screen. */
const MOST_WITH_COMMITS = 12;
const MOST = { questions: 30, blocked: 30, flagged: 60, done: 60, open: 10, feedback: 10, remarks: 10 };

export function reportLines(report: Report): Line[] {
  const { run, work, flagged, done, open, feedback } = report;
  const { questions, failures } = say.splitBlocked(report);
  const section = <T>(key: keyof typeof MOST, items: T[], lines: (shown: T[]) => Line[]) => {
    const { shown, rest } = say.firstOf(items, MOST[key]);
    const more = rest > 0 ? [line(`  and ${rest} more: ${say.reportCommand(report, "--json")}`, "quiet")] : [];
    return items.length > 0
      ? [BLANK, line(`${say.TITLES[key]} (${items.length})`, "heading"), ...lines(shown), ...more]
      : [];
  };
  return [
    line(`${say.title(report)}: ${say.tally(report)}`, "heading"),
    line(say.subtitle(report), "quiet"),
    BLANK,
    statement(say.ending(report)),
    ...block(run.detail && excerptOf(run.detail, OUTPUT_LINES), "    │ "),
    statement(say.verdict(report)),
    ...work.cautions.map((caution) => line(`    - ${caution}`)),
    ...say.leftBehind(report).map(statement),
    ...section("questions", questions, (shown) => shown.flatMap(blockedLines)),
    ...section("blocked", failures, (shown) => shown.flatMap(blockedLines)),
    ...section("flagged", flagged, flagLines),
    ...section("done", done, (shown) => shown.flatMap((task) => doneLines(task, report))),
    ...section("open", open, (shown) => shown.map((task) => line(`  · ${titled(task)} (${oneLine(task.why, 200)})`))),
    ...section("feedback", feedback, (shown) => shown.flatMap(noteLines)),
    ...section("remarks", say.remarks(report), (shown) =>
      shown.flatMap(({ text, command }) => [
        line(`  · ${oneLine(text, 300)}`),
        ...(command ? [line(`      if that is needed: ${command}`)] : []),
      ]),
    ),
    BLANK,
    line(say.TITLES.spent, "heading"),
    line(`  ${say.spent(report)}`),
    BLANK,
    line(say.TITLES.next, "heading"),
    ...nextLines(report),
  ];
}

/** Before the reports on several sandboxes. */
export function overviewLines(reports: Report[]): Line[] {
  const rows = reports.map((report) => [
    say.handleOf(report),
    say.ending(report).lead,
    `${report.counts.done}/${report.counts.total}`,
    `${report.blocked.length}`,
    `${report.flagged.length}`,
    say.verdict(report).lead,
  ]);
  return headedTable([["NAME", "RUN", "DONE", "BLOCKED", "FLAGGED", "WORK"], ...rows]);
}

function statement({ mood, lead, rest }: say.Statement): Line {
  return line(`${say.MARKS[mood]} ${lead}: ${oneLine(rest, 500)}`, mood === "quiet" ? undefined : mood);
}

function titled({ id, title }: { id: string; title: string }): string {
  return oneLine(id === title ? id : `${id}: ${title}`, 120);
}

function blockedLines(task: BlockedTask): Line[] {
  const { reason, question, answer = null, output, rescue, denied, allow } = task;
  const effort = say.effort(task);
  return [
    ...(question === undefined
      ? [line(`  ✗ ${titled(task)}`, "bad"), line(`      ${oneLine(reason, 600)}${effort && ` (${effort})`}`)]
      : [line(`  ? ${titled(task)}`, "warning"), ...questionLines(question, answer, "      ")]),
    ...block(output && excerptOf(output, OUTPUT_LINES), "      │ ", "quiet"),
    ...(rescue ? [line(`      its work: ${say.rescueCommand(rescue)}`)] : []),
    ...(denied.length > 0 ? [line(`      the proxy refused ${list(denied)}`)] : []),
    ...(allow ? [line(`      to allow that: ${allow}`)] : []),
  ];
}

function flagLines(flagged: Flag[]): Line[] {
  return say
    .flagGroups(flagged)
    .flatMap(([label, group]) => [
      line(`  ! ${label}`, "warning"),
      ...group.map(({ path, what, tasks }) =>
        line(`      ${say.joined([path, what], ": ")}${tasks.length > 0 ? ` (in ${list(tasks, 3)})` : ""}`),
      ),
    ]);
}

function doneLines(task: DoneTask, { done, run }: Report): Line[] {
  const isCovered = say.isChecked(task);
  const isBrief = done.length > MOST_WITH_COMMITS;
  const facts = say.joined([
    say.checksOf(task),
    say.sizeOf(say.filesOf(task)),
    isBrief ? count(task.commits.length, "commit") : say.effort(task),
    task.run < run.number && `in run ${task.run}`,
  ]);
  const head = (text: string) => line(`  ${isCovered ? "✓" : "!"} ${text}`, isCovered ? "good" : "warning");
  const reject = task.reject ? [line(`      to take it back: ${task.reject}`, "quiet")] : [];
  if (isBrief) return [head(say.joined([`${titled(task)} (${facts})`, task.reject]))];
  const { shown, rest } = say.firstOf(task.commits, MOST_COMMITS);
  return [
    head(titled(task)),
    line(`      ${facts}`),
    ...shown.map(({ hash, subject }) => line(`      ${shortHash(hash)} ${oneLine(subject, 100)}`, "quiet")),
    ...(rest > 0 ? [line(`      and ${rest} more`, "quiet")] : []),
    ...reject,
  ];
}

function noteLines({ about, text }: Report["feedback"][number]): Line[] {
  const { shown, rest } = say.firstOf(block(compact(text), "      │ "), NOTE_LINES);
  return [line(`  · ${about}`), ...shown, ...(rest > 0 ? [line(`      … ${count(rest, "more line")}`, "quiet")] : [])];
}

function compact(text: string): string {
  return text.replace(/\n\s*\n/g, "\n").replace(/^(.{600}).+$/gm, "$1…");
}

function nextLines(report: Report): Line[] {
  const page = say.reportCommand(report, "--html report.html");
  const all = [{ label: "Diffs and transcripts", command: page }, ...actions(report)];
  return table(all.map(({ label, command }) => [`${label}:`, command])).map((text) => line(`  ${text}`));
}
