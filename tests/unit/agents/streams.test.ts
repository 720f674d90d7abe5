import { describe, expect, test } from "vitest";
import { readClaude } from "../../../src/agents/claude/stream.js";
import { read, recorded, request, SCHEMA } from "./reading.js";

const edited = (name: string, from: string | RegExp, to: string) =>
  recorded(name).map((line) => line.replace(from, to));
const USAGE = {
  type: "sandbox.usage",
  data: { modelMetrics: { m: { usage: { inputTokens: 2000, outputTokens: 100, cacheReadTokens: 0 } } } },
};

describe.for([
  { kind: "pi", cost: 0.0075, input: 2000, exits: { 401: 0, 429: 0 }, refused: "pi-401" },
  { kind: "opencode", cost: 0.0075, input: 2000, exits: { 401: 1, 429: 1 }, refused: "opencode-reviewer-then-401" },
  { kind: "gemini", cost: undefined, input: 3000, exits: { 401: 145, 429: 173 }, refused: "gemini-401" },
  { kind: "copilot", cost: undefined, input: 2000, exits: { 401: 1, 429: 1 }, refused: "copilot-401" },
] as const)("$kind", ({ kind, cost, input, exits, refused }) => {
  const success = recorded(`${kind}-success`);

  test("shows its words and tool calls, and reports what it has spent", () => {
    const { activity, ...result } = read(kind, [...success, USAGE]);
    expect(activity).toMatchObject([
      { text: "Running it." },
      { summary: expect.stringMatching(/^echo hi/) },
      { text: "Done." },
    ]);
    expect(result).toMatchObject({ end: { how: "answered" }, message: "Done.", tokens: { input, output: input / 20 } });
    expect(result.cost).toBe(cost);
  });

  test("gives its last message as the answer to a call with a schema", () => {
    const lines = edited(`${kind}-success`, '"Done."', JSON.stringify('{"accepted":true}'));
    expect(read(kind, lines, {}, SCHEMA).structured).toEqual({ accepted: true });
    expect(read(kind, success, {}, SCHEMA).structured).toBeUndefined();
  });

  test("tells a refused key from a busy API", () => {
    expect(read(kind, recorded(refused), { code: exits[401] }).end).toMatchObject({
      how: "unauthorized",
      remedy: expect.stringContaining("Renew"),
    });
    expect(read(kind, recorded(`${kind}-429`), { code: exits[429] }).end).toMatchObject({
      how: "unavailable",
      why: expect.stringContaining("429"),
    });
  });

  test("has not answered if its stream is cut anywhere, whatever its exit status", () => {
    for (const length of success.keys()) expect(read(kind, success.slice(0, length)).end.how).toBe("crashed");
  });
});

test.for(["pi", "opencode"] as const)("a cost of 0 from %s is an unknown cost", (kind) => {
  const result = read(kind, edited(`${kind}-success`, /0\.00375/g, "0"));
  expect([result.cost, result.unpriced, result.tokens.input]).toEqual([undefined, true, 2000]);
});

test("a price that Pi has invented is an unknown cost", () => {
  const stderr = 'Warning: Model "new" not found for provider "anthropic". Using custom model id.';
  const { cost, unpriced } = read("pi", recorded("pi-success"), { stderr });
  expect([cost, unpriced]).toEqual([undefined, true]);
});

test("a price that Claude Code has invented counts only at Anthropic", () => {
  const costWith = (agent: object) => {
    const reader = readClaude(request("claude", agent));
    for (const line of edited("claude-success", '"costBasis":"list"', '"costBasis":"unknown"')) reader.line(line);
    return reader.result({ code: 0, signal: null, stderr: "" }).cost;
  };
  expect([costWith({}), costWith({ model: "claude-new", endpoint: { name: "openrouter" } })]).toEqual([
    0.005,
    undefined,
  ]);
});

test.for([
  ['OpenAI API error (429): {"code":"insufficient_quota"}', "unauthorized"],
  ['402: {"message":"Insufficient credits"}', "unauthorized"],
  ['400 {"error":{"message":"Your credit balance is too low"}}', "unauthorized"],
  ['{"error":{"message":"{\\n  \\"error\\": {\\n    \\"code\\": 503","code":503}}', "unavailable"],
  ["Connection error.: connect ECONNREFUSED", "unavailable"],
  ['404 {"error":{"message":"model: opus-9"}}', "misconfigured"],
  ['403 {"error":"Blocked by the sandbox network policy"}', "misconfigured"],
  ['400 {"error":{"message":"prompt is too long, at line 401"}}', "crashed"],
  ["The model refused to complete request 500", "crashed"],
])("Pi's error %s ends as %s", ([errorMessage, how]) => {
  const message = { role: "assistant", content: [], stopReason: "error", errorMessage };
  expect(read("pi", [{ type: "message_end", message }, { type: "agent_settled" }]).end.how).toBe(how);
});

test("Pi and Copilot CLI show their retries, and a failure that a retry overcame is forgotten", () => {
  for (const [kind, retries] of [
    ["pi", 3],
    ["copilot", 5],
  ] as const) {
    const { activity, end } = read(kind, [...recorded(`${kind}-429`).slice(0, -1), ...recorded(`${kind}-success`)]);
    expect([activity.filter(({ type }) => type === "agent.retry").length, end.how]).toEqual([retries, "answered"]);
  }
});

test("Gemini CLI's pieces are joined, so a completion line that is split still counts", () => {
  const piece = (content: string) => ({ type: "message", role: "assistant", content, delta: true });
  const lines = [piece("<promise>DO"), piece("NE</promise>"), { type: "result", status: "success" }];
  expect(read("gemini", lines).message).toBe("<promise>DONE</promise>");
});

test("Google's 400 for a wrong key stops the run, and its daily quota is a usage limit", () => {
  const end = (message: string, code: number) =>
    read("gemini", edited("gemini-401", "invalid key", message), { code }).end;
  expect(end("API key not valid. Please pass a valid API key.", 400 % 256).how).toBe("unauthorized");
  expect(end("You have exhausted your daily quota on this model.", 429 % 256).how).toBe("limited");
});

test("a subagent of Copilot CLI cannot speak for it", () => {
  const said = { type: "assistant.message", agentId: "a", data: { content: "<promise>DONE</promise>" } };
  expect(read("copilot", recorded("copilot-success").toSpliced(-1, 0, said)).message).toBe("Done.");
});
