import { expect, test } from "vitest";
import { statusOf } from "../../../src/controller/sandbox/state.js";
import { mergeFindings } from "../../../src/report/findings.js";
import { stopReasonSchema } from "../../../src/run/events.js";
import { fetchedLines } from "../../../src/views/fetched.js";
import { exitCodeOf, summaryLines } from "../../../src/views/summary.js";
import { accepted, iteration, shown, summaryOf, task } from "./journal.js";

const finished = (stopReason) => ({ type: "run.finished", stopReason, why: "of a reason" });

test("the summary tells done from unchecked, and says why each other task is left", () => {
  const run = summaryOf(
    [
      task("old", { status: "done" }),
      task("a"),
      task("b"),
      task("c"),
      task("d", { dependsOn: ["c"] }),
      task("e", { human: true }),
    ],
    ...iteration(1, "a", accepted("pest")),
    ...iteration(2, "b", accepted()),
    { type: "proxy.denied", host: "x.example", rule: "x.example", task: "c" },
    { type: "work.shelved", task: "c", rescue: "rescue/run-1-c" },
    { type: "task.blocked", task: "c", reason: "it needs a key" },
    finished("blocked"),
  );
  expect(shown(summaryLines("main", run))).toBe(`Run 1 ended (blocked): of a reason
  2 iterations in 9 s, no cost reported
Done: 3 of 6 (1 before this run)
  ✓ a: Title of a
  ✓ b: Title of b (unchecked: no check covers it)
Blocked: 1
  ✗ c: Title of c
      it needs a key
      its work is in refs/sandbox/main/rescue/run-1-c
      The proxy refused hosts that this task asked for. To allow them: sandbox allow x.example --name main
Left open: 2
  · d: Title of d (waits for c)
  · e: Title of e (for a human)`);
});

test("a long list of open tasks is cut, but never one that has failed", () => {
  const tasks = Array.from({ length: 130 }, (_, index) => task(`t${index}`));
  const run = summaryOf(
    tasks,
    ...iteration(1, "t99", { result: "failed", reason: "it crashed" }),
    finished("iterations"),
  );
  expect(shown(summaryLines("main", run))).toMatch(/t99 \(last attempt: it crashed\)\n {2}and 119 more/);
});

test("each reason to stop has its exit status", () => {
  expect(Object.fromEntries(stopReasonSchema.options.map((reason) => [reason, exitCodeOf(reason)]))).toEqual({
    done: 0,
    ...{ blocked: 3, iterations: 3, time: 3, cost: 3, tokens: 3, stalled: 3, stopped: 3 },
    ...{ auth: 1, error: 1 },
  });
});

test.each([
  [true, undefined, "idle"],
  [false, undefined, "stopped"],
  [true, [], "running"],
  [false, [], "interrupted"],
  [true, [{ type: "run.interrupted" }], "interrupted"],
  [true, [{ type: "wait.started", until: 9, reason: "backoff", why: "" }], "waiting"],
  [true, [finished("done")], "idle"],
  [false, [finished("done")], "stopped"],
])("with the container running: %s, and the events %j, a sandbox is %s", (agent, events, state) => {
  const sandbox = { name: "main", branch: "sandbox/main", containers: { agent, proxy: agent } };
  expect(statusOf(sandbox, events && summaryOf([], ...events)).state).toBe(state);
});

test("a branch that could not move is not the one to merge, and with no commit there is none", () => {
  const fetched = { branch: "sandbox/main", checked: 2, moved: false, unchecked: 0, rescues: [] };
  expect(shown(fetchedLines("main", { ...fetched, stuck: "it is checked out" }))).toMatch(
    /did not move: it is checked out.*refs\/sandbox\/main\/good.*sandbox merge main/s,
  );
  expect(shown(fetchedLines("main", { ...fetched, checked: 0 }))).not.toContain("sandbox merge");
});

test("findings about the same thing become one that keeps every detail, and others stay apart", () => {
  const missing = (title, detail) => ({ kind: "missing", task: "", title, detail });
  const vague = (id, detail) => ({ kind: "vague", task: id, title: detail, detail });
  const merged = mergeFindings([
    { angle: "tests", findings: [missing("export invoices.", "As CSV"), vague("a", "When?"), vague("b", "When?")] },
    {
      angle: "consumers",
      findings: [missing("Export the invoices", "Monthly"), missing("Import invoices", "x"), vague("a", "Who?")],
    },
  ]);
  expect(merged).toMatchObject([
    { title: "Export the invoices", detail: "Monthly\n\nAs CSV", angles: ["consumers", "tests"] },
    { title: "Import invoices" },
    { task: "a", detail: "Who?\n\nWhen?" },
    { task: "b" },
  ]);
});
