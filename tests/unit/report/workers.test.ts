import xterm from "@xterm/headless";
import { expect, onTestFinished, test, vi } from "vitest";
import { printingWatcher } from "../../../src/programs/cli/follow-run.js";
import { tell } from "../../../src/programs/cli/terminal.js";
import { workerFilter } from "../../../src/run/worker-filter.js";
import { callCollector } from "../../../src/views/calls.js";
import { eventView } from "../../../src/views/events.js";
import { line } from "../../../src/views/line.js";
import { listLines, statusLines } from "../../../src/views/status.js";
import { accepted, iteration, shown, summaryOf, task } from "./journal.js";

const START = Date.parse("2026-01-01T00:00:00Z");
const SUBMISSION = { base: "0", head: "1", outcome: { result: "done" }, worked: true, changed: true, passed: [] };
const view = (events, options?) => shown(events.flatMap(eventView("main", options)));
const begin = (worker, id) => ({ ...iteration(worker, id, {})[0], worker });
const end = (worker, id, outcome) => ({ ...iteration(worker, id, outcome)[1], worker });
const check = (tasks, more) => ({
  ...{ type: "check.finished", checker: true, name: "pest", phase: "iteration", gating: true, ms: 1000 },
  ...{ tasks, ...more },
});

const WORKING = [
  begin(1, "a"),
  begin(2, "b"),
  { type: "agent.started", worker: 1, call: 1, role: "work", prompt: "Do a" },
  { type: "agent.started", worker: 2, call: 2, role: "work", prompt: "Do b" },
  { type: "agent.text", worker: 2, call: 2, text: "Thinking\nhard" },
  { type: "agent.tool", worker: 1, call: 1, tool: "Bash", summary: `npm test ${"very ".repeat(30)}` },
  { type: "landing.queued", worker: 2, task: "b", submission: SUBMISSION },
  { type: "landing.started", tasks: ["b"] },
  { type: "check.started", checker: true, name: "pest", phase: "iteration" },
];
const RACE = [
  { type: "setup.finished", checker: true, step: "npm ci", ok: true, ms: 1000 },
  check(["b"], { passed: false, output: "1 failed" }),
  end(2, "b", { result: "progress", lostRace: true, reason: "it fails together with c", detail: "1 failed" }),
];
const LANDING = [
  { type: "landing.started", tasks: ["a"] },
  check(["a"], { passed: true }),
  end(1, "a", accepted("pest")),
];

test("through a pipe each line says whose it is, and one task's failed check is not held against another", () => {
  expect(view([...WORKING, ...RACE, ...LANDING]).replace(/(very )+very/, "…")).toBe(`\
[worker 1] ── Iteration 1 · a: Title of a
[worker 2] ── Iteration 2 · b: Title of b
[worker 2]   │ Thinking
[worker 2]   │ hard
[worker 1]   [Bash] npm test …
[worker 2]   b waits to land
[checker]    checking b on the tip of the branch
[checker]    check pest …
[checker]    ✓ setup: npm ci done (1 s) in the clean checkout
[checker]    ✗ check pest failed (1 s) in the clean checkout
[checker]      │ 1 failed
[worker 2]   ↻ b goes back to its agent, at no cost in attempts: it fails together with c
[checker]    checking a on the tip of the branch
[checker]    ✓ check pest passed (1 s) in the clean checkout
[worker 1]   ✓ a is done
[worker 1]     abcdef0 Add it`);
});

test("a lone worker has no prefix and no queue, and a check that a request failed is not held against its task", () => {
  const events = iteration(
    1,
    "a",
    accepted("pest"),
    { type: "landing.queued", task: "a", submission: SUBMISSION },
    { type: "landing.started", tasks: ["a"] },
    check(undefined, { name: "lint", phase: "request", passed: false }),
    { type: "request.answered", id: "1", outcome: "red", why: "the merge fails lint" },
    check(["a"], { passed: true }),
  );
  expect(view(events)).toBe(`
── Iteration 1 · a: Title of a
  ✗ check lint failed (1 s) in the clean checkout
  ! the merge fails lint
  ✓ check pest passed (1 s) in the clean checkout
  ✓ a is done
    abcdef0 Add it`);
});

test("one worker's log has its own events, the checks on its work, and what concerns the whole run", () => {
  const lost = { type: "member.lost", member: "checker" };
  const text = view([...WORKING, ...RACE, ...LANDING, lost].filter(workerFilter(1)), { isOneWorker: true });
  expect(text).toMatch(
    /^── Iteration 1.*npm test.*\n {2}checking a .*pest passed.*a is done.*the checker has stopped/ms,
  );
  expect(text).not.toMatch(/\bb\b|npm ci|failed|\[worker/);
});

test("each call is filed under its own worker's task", () => {
  const calls = callCollector();
  WORKING.forEach(calls.push);
  expect(calls.rest()).toMatchObject([
    { call: 1, worker: 1, task: "a" },
    { call: 2, worker: 2, task: "b" },
  ]);
});

test("status shows each worker's task, and the runner's own task counts as none of the backlog's", () => {
  const sync = { ...task("sandbox-sync"), attempts: 0, commits: [], flags: [], denied: [], sync: { do: "sync" } };
  const idle = { type: "worker.caught-up", worker: 3 };
  const run = summaryOf([task("a"), task("b")], ...WORKING, idle, { type: "sync.assigned", added: sync });
  const status = {
    name: "main",
    state: "running",
    branch: "sandbox/main",
    containers: {},
    repository: { id: "" },
    run,
  };
  expect(shown(statusLines(status))).toContain(
    "  worker 1: a: Title of a\n  worker 2: b: Title of b (waits to land)\n  worker 3: idle\n",
  );
  expect(shown(listLines([status], 0))).toMatch(/ a \+1 +0\/2 /);
});

/** Makes both of this process's outputs one terminal of 70 columns. Gives a function that reads its screen. */
function useTerminal() {
  const terminal = new xterm.Terminal({ cols: 70, rows: 12, convertEol: true, allowProposedApi: true });
  const outputs = [process.stdout, process.stderr];
  const before = outputs.map(({ isTTY, rows, write }) => ({ isTTY, rows, write }));
  for (const output of outputs)
    Object.assign(output, { isTTY: true, rows: 12, write: (text) => !terminal.write(text) });
  vi.stubEnv("NO_COLOR", "").stubEnv("FORCE_COLOR", "1");
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"], now: START });
  onTestFinished(() => {
    for (const [index, output] of outputs.entries()) Object.assign(output, before[index]);
    vi.useRealTimers().unstubAllEnvs();
  });
  return async () => {
    await new Promise((resolve) => terminal.write("", resolve));
    const { active } = terminal.buffer;
    const rows = Array.from({ length: active.length }, (_, index) => active.getLine(index).translateToString(true));
    return rows
      .map((row) => row.replace(/(?<=\S) +/g, " ").trimEnd())
      .join("\n")
      .trimEnd();
  };
}

test("a terminal has a live row for each worker, with results and warnings above, and the rows go at the end", async () => {
  const screen = useTerminal();
  const watcher = printingWatcher("main");
  const play = async (events, ms) => {
    for (const event of events) await watcher.onEvent({ time: new Date().toISOString(), ...event });
    vi.advanceTimersByTime(ms);
  };
  const headings = "[worker 1] ── Iteration 1 · a: Title of a\n[worker 2] ── Iteration 2 · b: Title of b";

  await play(WORKING, 12_000);
  expect((await screen()).split("\n")).toEqual([
    ...headings.split("\n"),
    expect.stringMatching(/^worker 1 a working 12 s \[Bash\] npm test very /),
    "worker 2 b landing 12 s",
    "checker b checking 12 s pest",
  ]);

  await play(RACE, 1000);
  tell([line("warning: could not fetch yet")]);
  expect(await screen()).toMatch(
    /together with c\nwarning: could not fetch yet\nworker 1 a .*\nworker 2 - idle\nchecker - idle$/,
  );

  await play(LANDING, 1000);
  watcher.onClose();
  const last = await screen();
  expect(last).toMatch(/could not fetch yet\n.*pest passed.*\n.*a is done\n.*Add it$/);
  expect(last).not.toMatch(/^(worker|checker)|Thinking/m);
});
