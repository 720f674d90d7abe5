import assert from "node:assert/strict";
import type { Project } from "../../tests/support/project.js";
import { lastJournal } from "../iterations.js";
import { peakOfRunner } from "../ours.js";
import type { Bench, Part, Row } from "../part.js";
import { benchProject, cli } from "../project.js";
import { idealSeconds, randomGraph, type SleepingTask, wavesSeconds } from "../schedule.js";

const CASES = [
  { workers: 4, check: 2, atLeast: 0.85 },
  { workers: 8, check: 15, atLeast: 0.7 },
];
const MANY = { tasks: 500, workers: 8 };

// It fails if its clone lacks the work of a task that it depends on.
const AGENT = `#!/bin/bash
set -euo pipefail
read -r -a plan <"plan/$SANDBOX_TASK_ID"
for needed in "\${plan[@]:1}"; do test -e "work/$needed"; done
sleep "\${plan[0]}"
mkdir -p work
echo done >"work/$SANDBOX_TASK_ID"
git add work
git commit --quiet --message "Do $SANDBOX_TASK_ID"
echo '<promise>DONE</promise>'
`;

/** Runs the backlog to its end. Gives the seconds from the first iteration's start to the last task's landing. */
async function runAll(bench: Bench, tasks: SleepingTask[], workers: number, check: number) {
  const plans = tasks.map(({ id, seconds, dependsOn }) => [`plan/${id}`, `${[seconds, ...dependsOn].join(" ")}\n`]);
  const userStories = tasks.map(({ id, dependsOn }) => ({ id, title: `Task ${id}`, passes: false, dependsOn }));
  const project = await benchProject(bench, AGENT, {
    files: { ...Object.fromEntries(plans), "prd.json": { userStories } },
    config: { parallel: workers, checks: [`sleep ${check}`], limits: { iterations: tasks.length } },
  });
  await cli(project, ["up"]);
  await assertEachLandedOnce(project, tasks);

  const events = await lastJournal(project);
  const started = events.filter((event) => event.type === "iteration.started");
  const landed = events.filter((event) => event.type === "iteration.finished");
  assert.equal(new Set(started.map(({ worker }) => worker)).size, workers);
  const checks = events.filter((event) => event.type === "check.finished" && event.phase === "iteration");
  assert(checks.length > 0 && checks.every(({ checker }) => checker));
  const seconds = (Date.parse(landed.at(-1)?.time ?? "") - Date.parse(started[0]?.time ?? "")) / 1000;
  return { project, seconds, checks: checks.length };
}

async function assertEachLandedOnce(project: Project, tasks: SleepingTask[]): Promise<void> {
  const log = await project.git("log", "--format=%s", "main..sandbox/main");
  assert.deepEqual(log.match(/(?<=^Do )t\d+$/gm)?.sort(), tasks.map(({ id }) => id).sort());
  assert.equal(await project.git("rev-list", "--merges", "main..sandbox/main"), "");
}

export const parallel: Part = {
  name: "parallel",
  about: "40 tasks in a random dependency graph on 4 and on 8 workers, beside the ideal and scheduling in waves",
  isLong: true,
  async run(bench) {
    const tasks = randomGraph(40, "parallel");
    const rows: Row[] = [];
    for (const { workers, check, atLeast } of CASES) {
      const { project, seconds, checks } = await runAll(bench, tasks, workers, check);
      await cli(project, ["rm"]);
      const [ideal, waves] = [idealSeconds(tasks, workers, check), wavesSeconds(tasks, workers, check)];
      const speed = (what: string, took: number, detail: string): Row => ({
        what: `${workers} workers, a ${check} s check: ${what}`,
        figure: ideal / took,
        unit: "× the ideal speed",
        detail: `${Math.round(took)} s; ${detail}`,
      });
      const bounds = `ideal ${Math.round(ideal)} s, or ${Math.round(idealSeconds(tasks, workers, 0))} s with no check`;
      rows.push({ ...speed("measured", seconds, `${checks} checks; ${bounds}`), atLeast });
      rows.push(speed("in waves", waves, "computed, with no overhead"));
    }
    return rows;
  },
};

export const coordinator: Part = {
  name: "coordinator",
  about: `the coordinator's memory after ${MANY.tasks} tasks on ${MANY.workers} workers`,
  isLong: true,
  async run(bench) {
    const tasks = randomGraph(MANY.tasks, "coordinator").map((task) => ({ ...task, seconds: 1 }));
    const { project, seconds } = await runAll(bench, tasks, MANY.workers, 0);
    const what = `${MANY.tasks} tasks on ${MANY.workers} workers: the peak memory of the coordinator's runner`;
    const figure = ((await peakOfRunner(project)) * 1024) / 1e6;
    return [{ what, figure, unit: "MB", atMost: 200, detail: `in ${Math.round(seconds)} s` }];
  },
};
