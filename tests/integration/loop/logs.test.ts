import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test } from "vitest";
import { activityLog, allowance } from "../../../src/programs/runner/logs/activity.js";
import { shortenOldJournals } from "../../../src/programs/runner/logs/old-journals.js";
import { Transcripts } from "../../../src/programs/runner/logs/transcripts.js";
import { parseEvent } from "../../../src/run/events.js";
import { applyEvent } from "../../../src/run/reduce.js";
import { emptyState } from "../../../src/run/state.js";
import { summarize } from "../../../src/run/summary.js";

let runs;
beforeEach(() => {
  runs = mkdtempSync(`${tmpdir()}/sandbox-logs-`);
});
afterEach(() => rmSync(runs, { recursive: true }));

const read = (path) => readFileSync(`${runs}/${path}`, "utf8");
const line = (body, seq) => `${JSON.stringify({ v: 1, seq, time: "2026-01-01T00:00:00.000Z", ...body })}\n`;
const events = (run) => read(`${run}/journal.jsonl`).trimEnd().split("\n").map(parseEvent);

function writeRun(run, bodies = []) {
  mkdirSync(`${runs}/${run}`, { recursive: true });
  writeFileSync(`${runs}/${run}/journal.jsonl`, bodies.map((body, index) => line(body, index + 1)).join(""));
}

function print(transcripts, run, call, chunks, stderr = "") {
  const transcript = transcripts.open(`${runs}/${run}/transcript-${call}.txt`);
  for (const chunk of chunks) transcript.add(Buffer.from(chunk));
  transcript.close(stderr);
}

test("a long transcript keeps both ends and says how much is cut, however the output is chunked", () => {
  writeRun(1);
  fc.assert(
    fc.property(fc.array(fc.string({ maxLength: 25 })), (chunks) => {
      print(new Transcripts(runs, { head: 10, tail: 7, total: 1000 }), 1, 1, chunks, "oops");
      const all = chunks.join("");
      const kept = all.length <= 17 ? all : `${all.slice(0, 10)}\n[… ${all.length - 17} bytes cut …]\n${all.slice(-7)}`;
      expect(read("1/transcript-1.txt")).toBe(`${kept}\n[stderr]\noops\n`);
    }),
    { seed: 1 },
  );
});

test("the oldest transcripts make room for new ones, across runs and restarts, and say so", () => {
  const limits = { head: 1000, tail: 10, total: 1024 };
  const output = "x".repeat(300);
  for (const run of [9, 10]) {
    writeRun(run);
    const transcripts = new Transcripts(runs, limits);
    for (const call of run === 9 ? [8, 9, 10, 11] : [1]) print(transcripts, run, call, [output]);
  }
  const removed = "[… removed: a sandbox keeps the latest 1 KiB of transcripts …]\n";
  expect([8, 9, 10, 11].map((call) => read(`9/transcript-${call}.txt`))).toEqual([removed, removed, output, output]);
  expect(read("10/transcript-1.txt")).toBe(output);
});

function memoryJournal() {
  const journal = {
    size: 0,
    bodies: [],
    append(...bodies) {
      for (const body of bodies) journal.size += Buffer.byteLength(line(body, 999_999));
      journal.bodies = [...journal.bodies.slice(-50), ...bodies];
    },
  };
  return journal;
}

test("a flood of short lines stops at the allowance, with one notice that names the transcript", () => {
  const journal = memoryJournal();
  const log = activityLog(journal, 7, 2048);
  for (const _ of [1, 2]) log(Array(30_000).fill({ type: "agent.text", text: "y" }));
  expect(journal.size).toBeLessThan(2048 + 300);
  expect(journal.bodies.filter(({ type }) => type === "notice")).toEqual([journal.bodies.at(-1)]);
  expect(journal.bodies.at(-1).text).toMatch(/exceeded 2 KiB.*logs --transcript 7/);
});

test("500 agents that never stop talking leave a journal under 80 MiB, in which the last is still heard", () => {
  const journal = memoryJournal();
  for (let call = 1; call <= 500; call++) {
    activityLog(
      journal,
      call,
      allowance(journal).activity,
    )(Array(300).fill({ type: "agent.text", text: "y".repeat(8000) }));
  }
  expect(journal.size).toBeLessThan(80 * 2 ** 20);
  expect(journal.bodies.at(-2)).toMatchObject({ type: "agent.text", call: 500 });
});

test("old journals lose the agents' words and say so, but still sum to the same run", async () => {
  const task = { id: "a", title: "A", status: "open", dependsOn: [], human: false, verify: [] };
  const long = "z".repeat(20_000);
  for (const run of [1, 2, 3, 4]) {
    writeRun(run, [
      { type: "run.started", run, backlog: "prd.json", good: "g", carried: { tasks: [], green: [] } },
      { type: "backlog.read", tasks: [task], openEnded: false },
      { type: "iteration.started", iteration: 1, task: "a", title: "A", attempt: 1, head: "g", tree: "t" },
      { type: "agent.started", call: 1, role: "work", prompt: long },
      ...Array(3).fill({ type: "agent.text", call: 1, text: long }),
      {
        type: "agent.finished",
        call: 1,
        role: "work",
        ms: 1,
        exit: "0",
        result: { end: { how: "answered" }, message: long, cost: 2 },
      },
      {
        type: "iteration.finished",
        iteration: 1,
        task: "a",
        head: "h",
        result: "done",
        accepted: { passed: [], commits: [], worked: true },
      },
      { type: "run.finished", stopReason: "done", why: "every task is done" },
    ]);
  }
  const sum = (run) => {
    const state = emptyState();
    for (const event of events(run)) applyEvent(state, event);
    return summarize(state);
  };
  const areShort = () => [1, 2, 3, 4].map((run) => statSync(`${runs}/${run}/journal.jsonl`).size < 5_000);
  const before = sum(1);

  await shortenOldJournals(runs, 250_000);
  expect(areShort()).toEqual([true, true, false, false]);
  expect(before.tasks).toMatchObject([{ status: "done" }]);
  expect(sum(1)).toEqual(before);
  expect(events(1).filter(({ type }) => type === "notice")).toMatchObject([
    { seq: 5, text: expect.stringContaining("were cut") },
  ]);

  const once = read("1/journal.jsonl");
  await shortenOldJournals(runs, 1);
  expect(areShort()).toEqual([true, true, true, false]);
  expect(read("1/journal.jsonl")).toBe(once);
});
