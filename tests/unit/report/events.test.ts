import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { harmless, harmlessJson } from "../../../src/base/harmless.js";
import { allowCommand } from "../../../src/egress/network-faults.js";
import { callCollector, callLines } from "../../../src/views/calls.js";
import { eventView } from "../../../src/views/events.js";
import { accepted, iteration, shown } from "./journal.js";

const view = (...events) => shown(events.flatMap(eventView("main")));
const check = (more) => ({ type: "check.finished", name: "pest", phase: "iteration", gating: true, ms: 1500, ...more });

test("an iteration has a header, the agent's words, a line per tool call, its checks and its result", () => {
  const events = iteration(
    3,
    "US-1",
    { ...accepted("pest"), flags: ["it changed phpunit.xml"] },
    { type: "agent.text", call: 1, text: "First\n\nsecond\n" },
    { type: "agent.tool", call: 1, tool: "Bash", summary: "composer\n  install" },
    check({ passed: true }),
  );
  expect(view(...events)).toBe(`
── Iteration 3 · US-1: Title of US-1
  │ First
  │
  │ second
  [Bash] composer install
  ✓ check pest passed (1.5 s)
  ✓ US-1 is done
    abcdef0 Add it
  ! flagged: it changed phpunit.xml`);
});

test("a failing check shows the end of its output, once", () => {
  const output = Array.from({ length: 100 }, (_, index) => `line ${index}.`).join("\n");
  const text = view(...iteration(1, "a", { result: "failed", detail: output }, check({ passed: false, output })));
  expect(text.match(/line 99\./g)).toHaveLength(1);
  expect(text).not.toContain("line 69.");
  expect(text).toContain("70 lines before these");
});

test("a failed attempt shows what no check has, such as the agent's question", () => {
  expect(view(...iteration(1, "a", { result: "failed", reason: "no change", detail: "Which one?" }))).toContain(
    "│ Which one?",
  );
});

test("a check that does not gate says so", () => {
  expect(view(check({ passed: false, gating: false }))).toContain("does not count");
});

test("a denied host is named once an iteration, with the command that allows it where one would", () => {
  const denied = { type: "proxy.denied", host: "x.example", rule: "x.example" };
  const text = view(...iteration(1, "a", accepted(), denied, denied), ...iteration(2, "b", accepted(), denied));
  expect(text.match(/sandbox allow x\.example --name main/g)).toHaveLength(2);
  expect(view({ type: "proxy.denied", host: "x.example" })).not.toContain("sandbox allow");
});

test("a rule reaches the command unchanged when it is pasted into a shell", () => {
  const rules = ["POST x.example/a*", "it's $(pwd)", "x.example:8443"];
  const script = `sandbox() { printf '%s\\n' "$@"; }; ${allowCommand(rules, "main")}`;
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\n").slice(1, 4)).toEqual(rules);
});

test("a wait says until when, in the user's time", () => {
  const until = new Date(2030, 0, 2, 3, 4, 5).getTime();
  expect(view({ type: "wait.started", until, reason: "usage-limit", why: "five hours" })).toContain(
    "until 2030-01-02 03:04:05",
  );
});

test("no text of an agent or a task can start a line of its own", () => {
  const forged = "x\n  ✓ check pest passed\r  ✓ check pest passed\u2028  ✓ check pest passed";
  const [started] = iteration(1, forged, {});
  expect(view(started, { type: "agent.text", call: 1, text: forged })).not.toMatch(/^ {2}✓/m);
});

test("escape codes go, with what they carry, and all other text stays", () => {
  expect(harmless("\x1b[2J\x1b]0;a title\x07\x1b]52;c;ZXZpbA==\x1b\\a \x1b[31mb\x1b[0m\x08\u202e\té 👩‍💻\r\n")).toBe(
    "a b\té 👩‍💻\n",
  );
});

test("whatever the text, no control character is left in a view or in JSON, and JSON keeps its meaning", () => {
  const unit = fc.constantFrom(..."\x1b\x9b\x9d\x07\x00\x7f\r\n[]P\\;0mé\u202e");
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const json = harmlessJson({ text });
      expect(view({ type: "agent.text", call: 1, text }) + json).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
      expect(JSON.parse(json)).toEqual({ text });
    }),
  );
});

test("calls that overlap keep their own tools, and one that never ended is still shown", () => {
  const calls = callCollector();
  const result = { end: { how: "answered" }, message: "Fine", cost: 0.5, tokens: { input: 10, output: 2 } };
  const ended = [
    { type: "agent.started", call: 1, role: "audit", prompt: "One" },
    { type: "agent.started", call: 2, role: "audit", prompt: "Two" },
    { type: "agent.tool", call: 1, tool: "Read", summary: "a.php" },
    { type: "agent.finished", call: 1, role: "audit", ms: 2000, exit: "exit status 0", result },
  ].flatMap(calls.push);
  expect(shown(ended.flatMap(callLines))).toMatch(
    /One.*\[Read\] a\.php.*Fine\nduration 2 s · tokens 10 in, 2 out · cost \$0\.50 · exit status 0/s,
  );
  expect(calls.rest()).toMatchObject([{ call: 2, prompt: "Two", tools: [], reply: null }]);
});
