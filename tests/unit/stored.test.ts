import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { parseEvent } from "../../src/run/events.js";
import { applyEvent } from "../../src/run/reduce.js";
import { emptyState } from "../../src/run/state.js";
import { summarize } from "../../src/run/summary.js";

const lines = readFileSync(assetPath("tests/fixtures/stored/journal-v1.jsonl"), "utf8").trim().split("\n");

test("a journal of version 1 opens whole", () => {
  const state = emptyState();
  for (const line of lines) {
    expect(parseEvent(line)).toMatchObject(JSON.parse(line));
    applyEvent(state, parseEvent(line));
  }
  expect(summarize(state)).toMatchObject({
    iterations: 3,
    stopReason: "done",
    tasks: ["A", "B", "C"].map((id) => ({ id, status: "done", denied: ["example.org"] })),
  });
});

test("a journal of a later version is refused, not misread", () => {
  expect(() => parseEvent(lines[0].replace('"v":1', '"v":2'))).toThrow("this release cannot read");
});
