import { expect, test } from "vitest";
import { adapter as codex } from "../../../src/agents/codex/adapter.js";
import { read, recorded, request, SCHEMA } from "./reading.js";

const failed = (message: string) => ({ type: "turn.failed", error: { message } });

test("a worker keeps the user's config, and a reader gets its schema instead", () => {
  const worker = codex.invoke(request("codex", { model: "gpt-5" }));
  expect(worker.argv).toContain("--model=gpt-5");
  expect(worker.argv).not.toContain("--ignore-user-config");
  const reader = codex.invoke(request("codex", {}, { schema: SCHEMA }));
  expect(reader.argv).toEqual(
    expect.arrayContaining(["--ignore-user-config", "--output-schema=/run/call/schema.json"]),
  );
  expect(reader.files).toEqual({ "schema.json": '{"type":"object"}' });
});

test("the stream gives words, commands without their shell, and tokens but no cost", () => {
  expect(read("codex", recorded("codex-success"))).toEqual({
    activity: [
      { type: "agent.text", text: "Looking." },
      { type: "agent.tool", tool: "Bash", summary: `echo 'hi there' "$HOME"` },
      { type: "agent.text", text: "Done." },
    ],
    finished: true,
    end: { how: "answered" },
    message: "Done.",
    tokens: { input: 2000, output: 100 },
  });
});

test("changed files are named relative to the workspace", () => {
  const item = { type: "file_change", changes: [{ path: "/workspace/a.php" }, { path: "/workspace/b/c.php" }] };
  const { activity } = read("codex", [{ type: "item.completed", item }]);
  expect(activity).toEqual([{ type: "agent.tool", tool: "Edit", summary: "a.php, b/c.php" }]);
});

test("the last message is the structured answer, unless the turn fails", () => {
  const lines = recorded("codex-structured");
  expect(read("codex", lines, {}, SCHEMA).structured).toEqual({ ok: true });
  expect(read("codex", [...lines.slice(0, -1), failed("No")], {}, SCHEMA).structured).toBeUndefined();
});

test.each([
  ["codex-401", "unauthorized"],
  ["codex-quota", "unauthorized"],
  ["codex-429", "unavailable"],
  ["codex-500", "unavailable"],
  ["codex-usage-limit", "limited"],
])("%s is %s", (name, how) => {
  expect(read("codex", recorded(name), { code: 1 }).end.how).toBe(how);
});

test.each([
  ["stream disconnected before completion: idle timeout waiting for SSE", "unavailable"],
  ["The requested model 'gpt-0' does not exist.", "misconfigured"],
  ["Invalid input: You’ve hit your usage limit. unexpected status 401", "crashed"],
])("a turn that fails with %j is %s", (message, how) => {
  expect(read("codex", [failed(message)], { code: 1 }).end).toEqual({ how, why: message });
});

test("errors before a completed turn are only retries", () => {
  const lines = [...recorded("codex-401").slice(0, -1), { type: "turn.completed" }];
  const { end, activity } = read("codex", lines);
  expect(end.how).toBe("answered");
  expect(activity.map(({ type }) => type)).toEqual(["agent.retry", "agent.retry"]);
});

test("a stream with no last event is a crash", () => {
  const lines = recorded("codex-success").slice(0, -1);
  expect(read("codex", lines, { code: 1 })).toMatchObject({ finished: false, end: { how: "crashed" } });
});
