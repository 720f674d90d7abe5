import { expect, test } from "vitest";
import { adapter as command } from "../../../src/agents/command/adapter.js";
import { read, request, SCHEMA } from "./reading.js";

test("the line goes to the shell as one argument, and a schema into a file", () => {
  const { argv, env, files } = command.invoke(request("command", { command: "./a | tee $LOG" }, { schema: SCHEMA }));
  expect(argv).toEqual(["bash", "-c", "./a | tee $LOG"]);
  expect(env).toEqual({ SANDBOX_SCHEMA: "/run/call/schema.json" });
  expect(JSON.parse(files["schema.json"])).toEqual(SCHEMA);
});

test("stdout is the message, and each line is shown", () => {
  expect(read("command", ["one", "", "two"])).toMatchObject({
    activity: [{ text: "one" }, { text: "two" }],
    end: { how: "answered" },
    message: "one\n\ntwo",
  });
});

test("of a flood, only whole lines at the end are kept", () => {
  const line = "I will not print <promise>DONE</promise>";
  const { message } = read("command", [...Array(100_000).fill(line), "last"]);
  expect(message.length).toBeLessThanOrEqual(256 * 1024);
  expect([...new Set(message.split("\n"))]).toEqual([line, "last"]);
});

test.each([
  [{ code: 1 }, "crashed"],
  [{ code: null, signal: "SIGSEGV" }, "crashed"],
  [{ code: 126 }, "misconfigured"],
  [{ code: 127 }, "misconfigured"],
])("%j is %s, whatever it said", (exit, how) => {
  expect(read("command", ['{"ok":true}'], exit, SCHEMA)).toMatchObject({ end: { how } });
  expect(read("command", ['{"ok":true}'], exit, SCHEMA).structured).toBeUndefined();
});

test.each([
  ['{"ok":true}', { ok: true }],
  ['My verdict:\n```json\n{"ok":true}\n```\nThanks.', { ok: true }],
  ['```\r\n{"ok":true}\r\n```', { ok: true }],
  ['```json\n{"ok":true}\n```\nis wrong. Rather:\n```json\n{"ok":false}\n```', undefined],
  ['I cannot say {"ok":true}', undefined],
  ['{"ok":', undefined],
])("the answer in %j is %j", (message, answer) => {
  expect(read("command", message.split("\n"), {}, SCHEMA).structured).toEqual(answer);
});
