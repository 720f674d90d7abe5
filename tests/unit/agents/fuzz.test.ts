import fc from "fast-check";
import { expect, test } from "vitest";
import { AGENTS } from "../../../src/agents/registry.js";
import { agentResultSchema } from "../../../src/wire/agent.js";
import { read, recorded, SCHEMA } from "./reading.js";

const RUNS = { seed: 20261225, numRuns: 500 };
const LINES = {
  claude: ["success", "structured", "usage-limit", "credit"].flatMap((name) => recorded(`claude-${name}`)),
  codex: ["success", "structured", "401"].flatMap((name) => recorded(`codex-${name}`)),
  pi: ["success", "429"].flatMap((name) => recorded(`pi-${name}`)),
  opencode: ["success", "reviewer-then-401"].flatMap((name) => recorded(`opencode-${name}`)),
  gemini: ["success", "401"].flatMap((name) => recorded(`gemini-${name}`)),
  copilot: ["success", "401"].flatMap((name) => recorded(`copilot-${name}`)),
  command: ["```json", "```", '{"ok":true}'],
};

/** The line, with the values of some of its fields replaced. */
function mutated(line: string, every: number, value: unknown) {
  let count = 0;
  return line.startsWith("{") ? JSON.stringify(JSON.parse(line, (_, old) => (++count % every ? old : value))) : line;
}

test.each(AGENTS.map(({ name }) => name))("the reader of %s makes sense of any stream", (kind) => {
  const real = fc.constantFrom(...LINES[kind]);
  const line = fc.oneof(
    real,
    fc.tuple(real, fc.nat(2000)).map(([text, length]) => text.slice(0, length)),
    fc.tuple(real, fc.integer({ min: 2, max: 30 }), fc.jsonValue()).map((given) => mutated(...given)),
    fc.json(),
    fc.string({ unit: "binary" }),
  );
  const property = fc.property(fc.array(line), fc.option(fc.nat(255)), (lines, code) => {
    const { activity, ...result } = read(kind, lines, { code }, SCHEMA);
    // As the journal will hold it.
    expect(agentResultSchema.safeParse(JSON.parse(JSON.stringify(result))).error).toBeUndefined();
    for (const { summary = "" } of activity) expect(summary).toMatch(/^[^\r\n]{0,160}$/);
  });
  fc.assert(property, RUNS);
});

test("nothing that a tool prints changes how a run ended, or its message", () => {
  const carriers = {
    claude: (content: string) => ({ type: "user", message: { content: [{ type: "tool_result", content }] } }),
    codex: (text: string) => ({ type: "item.completed", item: { type: "command_execution", aggregated_output: text } }),
    pi: (text: string) => ({ type: "message_end", message: { role: "toolResult", content: [{ type: "text", text }] } }),
    gemini: (output: string) => ({ type: "tool_result", status: "error", output }),
    copilot: (content: string) => ({ type: "tool.execution_complete", data: { result: { content } } }),
  };
  for (const kind of Object.keys(carriers)) {
    const lines = recorded(`${kind}-success`);
    const output = fc.array(fc.oneof(fc.constantFrom(...LINES[kind], "<promise>DONE</promise>"), fc.string()));
    const property = fc.property(output, fc.nat(lines.length), (printed, at) => {
      expect(read(kind, lines.toSpliced(at, 0, carriers[kind](printed.join("\n"))))).toEqual(read(kind, lines));
    });
    fc.assert(property, RUNS);
  }
});
