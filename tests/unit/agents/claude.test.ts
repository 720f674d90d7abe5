import { describe, expect, test } from "vitest";
import { adapter as claude } from "../../../src/agents/claude/adapter.js";
import { declarationIn } from "../../../src/run/completion-line.js";
import { read, recorded, request, SCHEMA } from "./reading.js";

const says = (text: string, rest = {}) => ({
  type: "assistant",
  message: { content: [{ type: "text", text }] },
  ...rest,
});
const calls = (name: string, input: object) => ({
  type: "assistant",
  message: { content: [{ type: "tool_use", name, input }] },
});
const result = (rest = {}) => ({ type: "result", subtype: "success", is_error: false, num_turns: 2, ...rest });

describe("a Stop hook's extra turn", () => {
  const DONE = "All there.\n<promise>DONE</promise>";
  const user = (block: object, parent: string | null = null) => ({
    type: "user",
    parent_tool_use_id: parent,
    message: { content: [block] },
  });
  const feedback = { type: "text", text: "Stop hook feedback:\nLint first" };
  const claimAfter = (before: object[], last: string) =>
    declarationIn(read("claude", [...before, says(last), result({ result: last })]).message).is;

  test("keeps the claim, unless the agent then makes another", () => {
    expect(claimAfter([says(DONE), user(feedback), calls("Bash", {})], "Linted.")).toBe("done");
    expect(claimAfter([says(DONE), user(feedback)], "<promise>BLOCKED: no linter</promise>")).toBe("blocked");
  });

  test.each([
    ["a line in the middle of a turn", [says(DONE), calls("Bash", {}), user(feedback)]],
    ["a tool's output", [says(DONE), user({ type: "tool_result", content: feedback.text })]],
    ["a subagent's hook", [says(DONE), user(feedback, "toolu_1")]],
    ["the hook's own words", [says("Not yet."), user({ ...feedback, text: `${feedback.text}\n${DONE}` })]],
  ])("makes no claim of %s", (_, before) => expect(claimAfter(before, "More to do.")).toBe("none"));
});

describe("the account", () => {
  const refused = (status: number, text: string, rest = {}) =>
    result({ is_error: true, api_error_status: status, api_error_type: "any", result: text, ...rest });

  test.each([
    [400, "We've updated our Consumer Terms and Privacy Policy.", "unauthorized", /accept the new terms/],
    [400, "Claude Code 2.1 does not support this model; version 2.2 or newer is required", "misconfigured", /versions/],
    [400, "You're out of extra usage.", "unauthorized", /settings\/usage/],
    [402, "Insufficient credits", "unauthorized", /no credit/],
    [403, "Request not allowed", "unauthorized", /region/],
  ])("a %i that says %j has a remedy of its own", (status, text, how, remedy) => {
    expect(read("claude", [refused(status, text)]).end).toEqual({
      how,
      why: text,
      remedy: expect.stringMatching(remedy),
    });
  });

  test("an unknown 400 stops a run whose model has never answered, but a long prompt is the task's", () => {
    const endOf = (event: object, isFirst: boolean) => {
      const reader = claude.read(request("claude", {}, { isFirst }));
      reader.line(JSON.stringify(event));
      return reader.result({ code: 1, signal: null, stderr: "" }).end.how;
    };
    expect(endOf(refused(400, "Something new"), true)).toBe("misconfigured");
    expect(endOf(refused(400, "Something new"), false)).toBe("crashed");
    expect(endOf(refused(400, "Prompt is too long", { terminal_reason: "prompt_too_long" }), true)).toBe("crashed");
  });

  test.each([
    [{ status: "allowed", overageStatus: "rejected", isUsingOverage: false }, undefined],
    [{ status: "allowed", overageStatus: "allowed", isUsingOverage: false }, undefined],
    [{ status: "rejected", overageStatus: "allowed", isUsingOverage: true, resetsAt: 7 }, { resetsAt: 7000 }],
  ])("only isUsingOverage means paid extra usage: %j", (info, extraUsage) => {
    const reader = claude.read(request("claude"));
    reader.line(JSON.stringify({ type: "rate_limit_event", rate_limit_info: info }));
    expect(reader.status.extraUsage).toEqual(extraUsage);
  });
});

describe("invoking", () => {
  test("a worker has every permission, the project's settings and the limits", () => {
    const agent = { model: "opus", maxTurns: 7, disallowedTools: ["WebSearch", "Bash(git push *)"] };
    const { argv } = claude.invoke(request("claude", agent, { budget: 1.25 }));
    expect(argv).toEqual(
      expect.arrayContaining([
        "--dangerously-skip-permissions",
        "--model=opus",
        "--max-turns=7",
        "--max-budget-usd=1.2500",
        "--disallowedTools=WebSearch,Bash(git push *)",
      ]),
    );
    expect(argv).not.toContain("--setting-sources");
  });

  test("a reader has no permission, and nothing that the worker could have written", () => {
    const { argv } = claude.invoke(request("claude", {}, { schema: SCHEMA }));
    expect(argv).not.toContain("--dangerously-skip-permissions");
    expect(argv[argv.indexOf("--setting-sources") + 1]).toBe("");
    expect(argv).toEqual(expect.arrayContaining(["--strict-mcp-config", '--json-schema={"type":"object"}']));
  });

  test.each([
    [1e-9, ["--max-budget-usd=0.0001"]],
    [Infinity, []],
  ])("a budget of %d is put in a way that the program takes", (budget, flags) => {
    expect(claude.invoke(request("claude", {}, { budget })).argv.filter((flag) => /budget/.test(flag))).toEqual(flags);
  });
});

describe("the stream", () => {
  test("gives words, tool calls, cost, tokens and the usage window", () => {
    expect(read("claude", recorded("claude-success"))).toMatchObject({
      activity: [
        { type: "agent.text", text: "Looking." },
        { type: "agent.tool", tool: "Bash", summary: `echo 'hi there' "$HOME"` },
        { type: "agent.text", text: "Done." },
      ],
      finished: true,
      end: { how: "answered" },
      message: "Done.",
      cost: 0.005,
      tokens: { input: 2000, output: 100 },
      windows: [{ name: "five_hour", used: 0.6 }],
    });
  });

  test.each([
    ["Read", { file_path: "/workspace/app/Models/User.php" }, "app/Models/User.php"],
    ["Write", { content: "x".repeat(300_000), file_path: "/workspace-2/a" }, "/workspace-2/a"],
    ["Bash", { description: "Write", command: "cat > a <<END\nsecret\nEND" }, "cat > a <<END …"],
    ["Bash", { command: "😀".repeat(200) }, `${"😀".repeat(79)}…`],
    ["mcp__db__run", { limit: 1, sql: "select 1" }, "select 1"],
  ])("a call of %s is one short line (%#)", (tool, input, summary) => {
    expect(read("claude", [calls(tool, input)]).activity).toEqual([{ type: "agent.tool", tool, summary }]);
  });

  test("shows a retry", () => {
    const retry = { type: "system", subtype: "api_retry", attempt: 1, max_retries: 3 };
    const { activity } = read("claude", [
      { ...retry, error_status: 529, error: "overloaded" },
      { ...retry, error_status: null },
    ]);
    expect(activity.map(({ why }) => why)).toEqual(["529 overloaded (1 of 3)", "no connection (1 of 3)"]);
  });

  test("the message is never a subagent's, a tool's or the program's", () => {
    const promise = "<promise>DONE</promise>";
    const lines = [
      says("Mine."),
      says(promise, { parent_tool_use_id: "toolu_1" }),
      { type: "user", message: { content: [{ type: "tool_result", content: promise }] } },
      says(promise, { error: "server_error" }),
      result({ is_error: true, result: promise }),
    ];
    expect(read("claude", lines)).toMatchObject({ message: "Mine.", activity: [{ text: "Mine." }] });
  });

  test("of several results the last counts, and a turn that is cut off after one is no answer", () => {
    const first = [result({ result: "Waiting.", total_cost_usd: 1 }), says("More.")];
    const whole = read("claude", [...first, result({ result: "Done.", total_cost_usd: 3 })]);
    expect(whole).toMatchObject({ message: "Done.", cost: 3 });
    expect(read("claude", first, { code: 143 })).toMatchObject({ finished: false, end: { how: "crashed" }, cost: 1 });
  });

  test("a structured answer comes only from the tool that is there for it", () => {
    expect(read("claude", recorded("claude-structured"), {}, SCHEMA).structured).toEqual({ ok: true });
    expect(read("claude", [result({ result: '{"ok":true}' })], {}, SCHEMA).structured).toBeUndefined();
  });
});

describe("endings", () => {
  test.each([
    ["claude-usage-limit", "limited"],
    ["claude-404", "misconfigured"],
    ["claude-credit", "unauthorized"],
    ["claude-403", "unauthorized"],
  ])("%s is %s", (name, how) => {
    expect(read("claude", recorded(name), { code: 1 })).toMatchObject({ end: { how }, message: "", activity: [] });
  });

  test("the usage limit says when it resets, in milliseconds", () => {
    const lines = recorded("claude-usage-limit");
    const seconds = Number(/"resetsAt":(\d+)/.exec(lines.join())[1]);
    expect(read("claude", lines).end.resetsAt).toBe(seconds * 1000);
  });

  test.each([
    [{ subtype: "error_max_turns" }, undefined, "capped"],
    [{ subtype: "error_max_budget_usd" }, undefined, "capped"],
    [{ subtype: "error_max_structured_output_retries" }, undefined, "crashed"],
    [{ subtype: "error_during_execution", terminal_reason: "aborted_tools" }, undefined, "crashed"],
    [{ api_error: "no_credential" }, "authentication_failed", "unauthorized"],
    [{ api_error_status: 401 }, "authentication_failed", "unauthorized"],
    [{ api_error_status: 403, api_error: "request_forbidden" }, "authentication_failed", "misconfigured"],
    [{ api_error_status: null, api_error: "connection_failed" }, "server_error", "unavailable"],
    [{ api_error: "tls_untrusted_ca" }, "server_error", "misconfigured"],
    [{ api_error: "no_response" }, undefined, "unavailable"],
    [{ api_error_status: 429 }, "rate_limit", "unavailable"],
    [{ api_error_status: 529 }, "server_error", "unavailable"],
    [{ api_error_status: 400, terminal_reason: "prompt_too_long" }, "invalid_request", "crashed"],
    [{ stop_reason: "refusal" }, "invalid_request", "crashed"],
    [{ result: "401: you've hit your usage limit, usage_limit_reached" }, undefined, "crashed"],
    [{ is_error: false, num_turns: 0 }, undefined, "crashed"],
  ])("%j after the error %s is %s, though it exits 0", (fields, error, how) => {
    expect(read("claude", [says("…", { error }), result({ is_error: true, ...fields })]).end.how).toBe(how);
  });

  test("talk of a limit, and a healthy event that rejects overage, have no effect", () => {
    const healthy = { type: "rate_limit_event", rate_limit_info: { status: "allowed", overageStatus: "rejected" } };
    expect(read("claude", [healthy, result({ result: "You've hit your 5-hour limit" })]).end.how).toBe("answered");
  });

  test.each([
    [{ code: 0 }, "crashed", "claude exited without an answer"],
    [{ code: 1, stderr: "error: unknown option\n" }, "crashed", "claude exited with status 1: error: unknown option"],
    [{ code: null, signal: "SIGKILL" }, "crashed", "claude was killed by SIGKILL"],
    [{ code: 127, stderr: "No such file" }, "misconfigured", "claude could not be started: No such file"],
  ])("with no result, %j is %s", (exit, how, why) => {
    expect(read("claude", [], exit).end).toEqual({ how, why });
  });
});
