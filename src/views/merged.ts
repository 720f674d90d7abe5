import { count, list, oneLine, shortHash } from "../base/format.js";
import type { Merge } from "../controller/api/shipping-types.js";
import { branchOf, sandboxRef } from "../git/names.js";
import { commitCount } from "../report/phrases.js";
import { type Line, line } from "./line.js";

const MOST_TASKS = 20;

export function needsLook(merged: Merge): boolean {
  return merged.verdict === "look" || isFlagged(merged);
}

export function cautionLines({ verdict, cautions }: Merge): Line[] {
  if (verdict !== "look") return [];
  return [line("Look before you merge:", "warning"), ...cautions.map((caution) => line(`  - ${caution}`))];
}

function isFlagged({ flagged, flaggedTasks }: Merge): boolean {
  return flagged.length + flaggedTasks.length > 0;
}

/** All of them, however many: a cut would be the place to hide one. */
export function flaggedLines(merged: Merge): Line[] {
  if (!isFlagged(merged)) return [];
  return [
    line("Look closely at these changes:", "warning"),
    ...merged.flaggedTasks.map(({ task, what }) => line(`  task ${task}: ${what}`)),
    ...merged.flagged.map(({ path, what }) => line(`  ${path}: ${what}`)),
    line(`The whole change: git diff HEAD...${sandboxRef(merged.name, "good")}`, "quiet"),
  ];
}

export function mergedLines(merged: Merge): Line[] {
  const { name, result, commits, files, from, to, notes, submodules } = merged;
  const into = merged.into ?? "the detached HEAD";
  const warnings = (merged.backlog?.leftOut ?? []).map((what) => line(`  warning: ${what}`, "warning"));
  if (result === "unchanged")
    return [line(`Nothing to merge: ${into} has all the finished work of ${branchOf(name)}.`), ...warnings];

  const isDone = result === "merged";
  const what = commits > 0 ? commitCount(commits, merged.allChecked) : "the backlog and feedback";
  return [
    line(`${isDone ? "Merged" : "Would merge"} ${what} of ${branchOf(name)} into ${into}`, isDone ? "good" : "heading"),
    ...(files > 0 ? [line(`  ${count(files, "file")} changed`)] : []),
    ...(merged.signed ? [line("  signed with your key, under new hashes")] : []),
    ...(merged.verified?.length ? [line(`  passed on the merged tree: ${list(merged.verified)}`)] : []),
    ...backlogLines(merged),
    ...(notes > 0 ? [line(`  feedback.md: ${count(notes, "new note")}`)] : []),
    ...warnings,
    ...(isDone && submodules.length > 0 ? [line(`Check out ${list(submodules)}: git submodule update --init`)] : []),
    ...(to === from ? [] : [line(`See it: git diff ${shortHash(from)} ${shortHash(to)}`, "quiet")]),
  ];
}

function backlogLines({ backlog }: Merge): Line[] {
  if (!backlog?.tasks.length) return [];
  const { path, tracked, tasks, importCommand } = backlog;
  return [
    line(`  ${path}${tracked ? "" : " (not tracked, so not committed)"}:`),
    ...tasks.slice(0, MOST_TASKS).map(({ id, title, status, added }) => {
      const state = added ? (status === "open" ? "new" : `new, ${status}`) : status;
      const named = title.includes(id) || !/\d/.test(id) ? title : `${id} ${title}`;
      return line(`    ${state.padEnd(7)}  ${oneLine(named, 80)}`, status === "blocked" ? "warning" : undefined);
    }),
    ...(tasks.length > MOST_TASKS ? [line(`    and ${tasks.length - MOST_TASKS} more`)] : []),
    ...(importCommand ? [line(`  Bring these into the backlog's database: ${importCommand}`)] : []),
  ];
}
