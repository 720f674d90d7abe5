import { clip, list, shortHash } from "../../base/format.js";
import { excerptOf } from "../phrases.js";
import type { BlockedTask, DoneTask, Flag, OpenTask, Report } from "../report.js";
import { actions } from "./actions.js";
import { code, fenced, pasteable, sentence, words } from "./markdown-text.js";
import * as say from "./wording.js";

/** GitHub takes 65,536 characters, and a pull request adds a few of its own. */
export const MAX_MARKDOWN_LENGTH = 60_000;

/** How much is shown: flags, items in each other list, commits of a task, and lines of an output. */
type Room = { flags: number; items: number; commits: number; lines: number };
/** Each is tried in turn. The flags give way last, since a reviewer can least do without them. */
const ROOMS: Room[] = [
  { flags: 1000, items: 500, commits: 10, lines: 20 },
  { flags: 1000, items: 500, commits: 1, lines: 12 },
  { flags: 1000, items: 500, commits: 0, lines: 8 },
  { flags: 1000, items: 150, commits: 0, lines: 8 },
  { flags: 1000, items: 50, commits: 0, lines: 5 },
  { flags: 1000, items: 15, commits: 0, lines: 5 },
  { flags: 200, items: 15, commits: 0, lines: 5 },
  { flags: 30, items: 3, commits: 0, lines: 3 },
];

/** A pull request has its own title, and its readers have no use for the commands that come next. */
export function reportMarkdown(report: Report, { forPullRequest = false } = {}): string {
  const within = (room: Room) => {
    const blocks = [
      ...(forPullRequest ? [] : [`# ${words(say.title(report))}`]),
      ...head(report, room, forPullRequest),
      ...body(report, room, forPullRequest),
      ...(forPullRequest ? [] : next(report)),
    ];
    // A cut may have gone through a character, and half of one is not valid in a request.
    return Buffer.from(`${blocks.join("\n\n")}\n`).toString();
  };
  for (const room of ROOMS) {
    const text = within(room);
    if (text.length <= MAX_MARKDOWN_LENGTH) return text;
  }
  return within({ flags: 0, items: 0, commits: 0, lines: 1 });
}

function head(report: Report, room: Room, forPullRequest: boolean): string[] {
  const { run, work } = report;
  const statement = ({ lead, rest }: say.Statement) => `**${lead}:** ${words(rest, 500)}`;
  // That the author's own branch has it says nothing to those who review it.
  const unmerged = { ...work, verdict: work.cautions.length > 0 ? "look" : "ready" } as const;
  return [
    statement(say.ending(report)),
    ...(run.detail ? [fenced(excerptOf(run.detail, room.lines))] : []),
    statement(say.verdict(forPullRequest && work.verdict === "merged" ? { ...report, work: unmerged } : report)),
    ...bullets(work.cautions.map((caution) => sentence(caution))),
    ...(forPullRequest ? [] : say.leftBehind(report).map(statement)),
    sentence(say.tally(report)),
  ];
}

function body(report: Report, room: Room, forPullRequest: boolean): string[] {
  const { flagged, done, open, feedback } = report;
  const { questions, failures } = say.splitBlocked(report);
  const blocked = (shown: BlockedTask[]) => shown.flatMap((task) => blockedTask(task, room, forPullRequest));
  const section = <T>(title: string, items: T[], blocks: (shown: T[]) => string[], most = room.items) => {
    const { shown, rest } = say.firstOf(items, most);
    const more = rest > 0 ? [`${rest} more: ${pasteable(code(say.reportCommand(report, "--json")))}`] : [];
    return items.length > 0 ? [`## ${title} (${items.length})`, ...blocks(shown), ...more] : [];
  };
  const openTask = ({ id, title, why }: OpenTask) => `${titled(id, title)} (${words(why)})`;
  const remark = ({ text }: { text: string }) => sentence(text);
  const few = Math.min(room.items, 20);
  return [
    ...section(say.TITLES.questions, questions, blocked),
    ...section(say.TITLES.blocked, failures, blocked),
    ...section(say.TITLES.flagged, flagged, flags, room.flags),
    ...section(say.TITLES.done, done, (shown) => bullets(shown.map((task) => doneTask(task, room, forPullRequest)))),
    ...section(say.TITLES.open, open, (shown) => bullets(shown.map(openTask)), few),
    ...section(say.TITLES.feedback, feedback, (shown) => shown.flatMap((one) => note(one, room)), few),
    ...section(say.TITLES.remarks, say.remarks(report), (shown) => bullets(shown.map(remark)), few),
    `## ${say.TITLES.spent}`,
    sentence(say.spent(report)),
    sentence(say.subtitle(report)),
  ];
}

function bullets(items: string[]): string[] {
  return items.length > 0 ? [items.map((item) => `- ${item}`).join("\n")] : [];
}

function titled(id: string, title: string): string {
  return `${code(id, 80)} ${words(title, 200)}`;
}

function blockedTask(task: BlockedTask, { lines }: Room, forPullRequest: boolean): string[] {
  const { id, title, reason, question, answer, output, rescue, denied, allow } = task;
  const effort = say.effort(task);
  return [
    `### ${titled(id, title)}`,
    question === undefined
      ? `Why: ${words(reason, 600)}${effort && ` (${effort})`}`
      : fenced(clip(question, lines * 200)),
    ...(answer && !forPullRequest ? [`To answer: ${pasteable(code(answer))}`] : []),
    ...(output ? [fenced(excerptOf(output, lines))] : []),
    ...(rescue ? [`Its work is set aside: ${code(say.rescueCommand(rescue), 400)}`] : []),
    ...(denied.length > 0 ? [`The proxy refused ${words(list(denied))}${allow ? ". To allow that:" : ""}`] : []),
    ...(allow ? [pasteable(fenced(allow, "sh"))] : []),
  ];
}

function flags(shown: Flag[]): string[] {
  const item = ({ path, what, tasks }: Flag) =>
    `${path === null ? sentence(what) : `${code(path)}: ${words(what)}`}${tasks.length > 0 ? ` (in ${words(list(tasks, 3))})` : ""}`;
  return say.flagGroups(shown).flatMap(([label, group]) => [`**${label}**`, ...bullets(group.map(item))]);
}

function doneTask(task: DoneTask, room: Room, forPullRequest: boolean): string {
  const { shown, rest } = say.firstOf(task.commits, room.commits);
  const checks = say.isChecked(task) ? words(say.checksOf(task)) : `**${words(say.checksOf(task))}**`;
  return [
    say.joined([titled(task.id, task.title), checks, say.sizeOf(say.filesOf(task)), say.effort(task)]),
    // GitHub makes a link to its diff of a bare hash.
    ...shown.map(({ hash, subject }) => `  - ${words(shortHash(hash))} ${words(subject, 120)}`),
    ...(rest > 0 && shown.length > 0 ? [`  - and ${rest} more`] : []),
    // The sandbox is not on the machine of whoever reviews a pull request.
    ...(task.reject && !forPullRequest && room.commits > 0
      ? [`  - To take it back: ${pasteable(code(task.reject))}`]
      : []),
  ].join("\n");
}

function note({ about, text }: Report["feedback"][number], { lines }: Room): string[] {
  return [`From ${words(about)}:`, fenced(clip(text, lines * 100))];
}

function next(report: Report): string[] {
  const items = actions(report).map(({ label, command }) => `${label}: ${pasteable(code(command))}`);
  return items.length > 0 ? [`## ${say.TITLES.next}`, ...bullets(items)] : [];
}
