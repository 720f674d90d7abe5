import { clip, count, list, oneLine, shortHash } from "../../base/format.js";
import * as say from "../forms/wording.js";
import { excerptOf } from "../phrases.js";
import type { BlockedTask, Change, DoneTask, Flag, Report } from "../report.js";
import { action, type Content, fold, type Html, h, marked } from "./html.js";
import { lineCounts, type Patches } from "./patches.js";

const OUTPUT_LINES = 14;
const MOST_COMMITS = 30;

/** `files` is how many of a change's files are listed. */
export type Diffs = { patches: Patches; files: number };

export function titled({ id, title }: { id: string; title: string }): Content {
  return [id !== title && h("span.faint", oneLine(id, 80), " "), oneLine(title, 200)];
}

export function blockedItem(task: BlockedTask, diffs: Diffs): Html {
  const { reason, question, answer, output, rescue, denied, allow } = task;
  const end = output && excerptOf(output, OUTPUT_LINES);
  const whole = output && end !== output.trim() && fold("The whole output", undefined, h("pre", clip(output, 16_000)));
  const aside =
    rescue?.files.length &&
    fold("The work that was set aside", say.sizeOf(rescue.files), h("div.item.inside", fileList(rescue, diffs)));
  return h(
    "div.item",
    h("h3", marked(question === undefined ? "bad" : "warning", titled(task))),
    question === undefined
      ? h("p", oneLine(reason, 600), " ", h("span.facts", say.effort(task)))
      : h("p.note", question),
    answer && action("To answer", answer),
    end && h("pre", end),
    denied.length > 0 && h("p", `the proxy refused ${list(denied)}`),
    allow && action("To allow that", allow),
    rescue && action("To see its work", say.rescueCommand(rescue)),
    !!(whole || aside) && h("div.card", whole, aside || undefined),
  );
}

export function flagItem({ path, what, tasks }: Flag, { work }: Report, { patches }: Diffs, withPatch: boolean): Html {
  const index = work.files.findIndex((file) => file.path === path || file.renamedFrom === path);
  const label = [path !== null && [h("code", h("b", oneLine(path, 300))), " "], oneLine(what, 300)];
  return fold(label, tasks.length > 0 && `in ${oneLine(list(tasks, 3), 100)}`, withPatch && patches.of(work, index));
}

export function doneItem(task: DoneTask, { run }: Report, diffs: Diffs): Html {
  const { commits, changes } = task;
  const { shown, rest } = say.firstOf(commits, MOST_COMMITS);
  const covered = h(say.isChecked(task) ? "span" : "span.tinted.warning", oneLine(say.checksOf(task), 200));
  const earlier = task.run < run.number && `in run ${task.run}`;
  const effort = say.joined([count(commits.length, "commit"), say.effort(task), earlier]);
  const rows = shown.map(({ hash, subject }) => h("p", h("code.faint", shortHash(hash)), " ", oneLine(subject, 200)));
  return fold(
    marked(say.isChecked(task) ? "good" : "warning", titled(task)),
    [covered, " · ", lineCounts(say.linesOf(say.filesOf(task)))],
    h(
      "div.item.inside",
      h("p.facts", effort),
      h("div", rows, rest > 0 && h("p.faint", `and ${rest} more`)),
      changes.map((change) => [fileList(change, diffs), action("The whole diff", say.diffCommand(change))]),
      task.reject && action("To take it back", task.reject),
    ),
  );
}

function fileList(change: Change, { patches, files }: Diffs): Content {
  const { shown, rest } = say.firstOf(change.files, files);
  const rows = shown.map((file, index) => patches.row(change, file, index));
  return rows.length > 0 && h("div.card", rows, rest > 0 && h("p.row.faint", `and ${count(rest, "more file")}`));
}
