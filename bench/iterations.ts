import assert from "node:assert/strict";
import { parseEvent, type RunEvent } from "../src/run/events.js";
import type { Project } from "../tests/support/project.js";
import { cli } from "./project.js";

/** An agent that does this, claims its task, and notes when it began and ended. */
export function timedAgent(work: string): string {
  return `#!/bin/bash
began=$EPOCHREALTIME
set -euo pipefail
${work}
echo '<promise>DONE</promise>'
echo "$began $EPOCHREALTIME" >>~/times
`;
}

/** For each timed agent since the last call but the first: the time from the end of the one before to its start. */
export async function takeGaps(project: Project): Promise<number[]> {
  const noted = await cli(project, ["exec", "--", "bash", "-c", "cat ~/times && rm ~/times"]);
  const times = noted.trim().split(/\s+/).map(Number).slice(1);
  return times.flatMap((began, index) => (index % 2 === 1 ? (began - Number(times[index - 1])) * 1000 : []));
}

export async function lastJournal(project: Project): Promise<RunEvent[]> {
  return (await cli(project, ["logs", "--json"])).trimEnd().split("\n").map(parseEvent);
}

/** Runs some iterations, fewer than the backlog needs. Each has to finish its task, and that has to reach the host. */
export async function iterate(project: Project, count: number): Promise<{ gaps: number[]; events: RunEvent[] }> {
  await cli(project, ["up", "--max-iterations", `${count}`], 3);
  const events = await lastJournal(project);
  const finished = events.filter((event) => event.type === "iteration.finished");
  assert.deepEqual(
    finished.map(({ result }) => result),
    Array(count).fill("done"),
  );
  assert.equal(await project.git("rev-parse", "sandbox/main"), finished.at(-1)?.head);
  const gaps = await takeGaps(project);
  assert.equal(gaps.length, count - 1);
  return { gaps, events };
}

/** A small change. The pause lets the host's fetch of the last iteration end, as any real agent would. */
export const SMALL_WORK = 'sleep 0.7; echo "$SANDBOX_TASK_ID" >>work.txt';
