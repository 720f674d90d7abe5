import { describe, expect, test } from "vitest";
import { decodeText, MAX_BACKLOG_BYTES, parseBacklog, withTasks } from "../../../src/backlog/files/index.js";
import { checklist, each, file, marked, prd, tasksOf, textOf, tickets } from "./backlogs.js";

const utf16 = (text: string) => Buffer.from(text, "utf16le");
const WAYS = {
  "a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  CR: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-16": (text) => utf16(`\ufeff${text}`),
  "UTF-16 without a mark": utf16,
  "big-endian UTF-16": (text) => utf16(`\ufeff${text}`).swap16(),
  "Windows-1252": (text) => Buffer.from(text.replace("€", "\x80"), "latin1"),
};
const KINDS = {
  prd: (save, done) => file("prd.json", save(`[\n{"id": "T1", "title": "Café €", "passes": ${done}}\n]\n`)),
  checklist: (save, done) => file("plan.md", save(`- [${done ? "x" : " "}] T1 Café €\n  More\n`)),
  tickets: (save, done) => tickets({ "T1.md": save(`---\ntitle: Café €\nstatus: ${done ? "done" : "open"}\n---\n`) }),
};

describe.each(Object.entries(KINDS))("%s", (_, backlog) => {
  test.each(Object.entries(WAYS))("saved with %s reads the same, and stays so when written", (_, save) => {
    expect(parseBacklog(backlog(save, false))).toEqual(parseBacklog(backlog(Buffer.from, false)));
    expect(marked(backlog(save, false), { T1: "done" })).toEqual(backlog(save, true));
  });
});

const withStray = (text: string, stray: number[]) =>
  Buffer.concat(text.split("§").flatMap((part, index) => [Buffer.from(index ? stray : []), Buffer.from(part)]));
const titles = (backlog) => tasksOf(backlog).map(({ title }) => title);
const CHINESE = { title: "添加搜索", body: "", dependsOn: [], verify: [] };

test.each([[[0xa0]], [[0xe9]], [[0xe2, 0x82]]])("the stray bytes %j in UTF-8 garble nothing, and stay", (stray) => {
  const saved = (box: string) => file("plan.md", withStray(`A § note\n\n- [${box}] T1 Größe prüfen\n`, stray));
  expect(titles(saved(" "))).toEqual(["Größe prüfen"]);
  expect(marked(saved(" "), { T1: "done" })).toEqual(saved("x"));
  expect(titles(withTasks(saved(" "), [CHINESE]))).toEqual(["Größe prüfen", "添加搜索"]);
});

test.each([
  ["Caf\xe9 \x84Spa\xdf\x93", "Café „Spaß“"],
  ["A\xa0cart", "A cart"],
])("a Windows-1252 file becomes UTF-8 for a task that it could not hold: %j", (saved, title) => {
  const added = withTasks(file("plan.md", Buffer.from(`- [ ] T1 ${saved}\n`, "latin1")), [CHINESE]);
  expect(titles(added)).toEqual([title, "添加搜索"]);
});

test("a stray byte in place of the space beside a box hides no task", () => {
  const saved = file("plan.md", withStray("- [ ] T1 Größe prüfen\n-§[ ] T2 Löschen\n- [ ]§T3 Ändern\n", [0xa0]));
  expect(titles(saved)).toEqual(["Größe prüfen", "Löschen", "Ändern"]);
});

test("what is not text, or too large, is refused by name", () => {
  expect(() => decodeText(Buffer.from("PK\x03\x04\0\0"), "plan.docx")).toThrow("plan.docx: this is not text");
  const mixed = Buffer.concat([utf16("\ufeff- [x] A\n"), Buffer.from("- [ ] B\n")]);
  expect(() => tasksOf(file("plan.md", mixed))).toThrow("mixes two encodings");
  expect(() => tasksOf(file("plan.md", Buffer.alloc(MAX_BACKLOG_BYTES + 1, "x")))).toThrow("larger than 16 MiB");
});

test("text pasted from a web page keeps its dependencies, priorities and commands", () => {
  const lines = ["## High priority", "- [ ] T1 Cart", "- [ ] T2 Pay (depends on T1)", "  - Verify: `npm test`"];
  const meaning = (backlog) => tasksOf(backlog).map(({ body, ...task }) => task);
  const pasted = checklist(...lines.map((line) => `\u200b${line.replaceAll(" ", "\u00a0")}`));
  expect(meaning(pasted)).toEqual(meaning(checklist(...lines)));
  expect(meaning(pasted)[1]).toMatchObject({ dependsOn: ["T1"], priority: 1, verify: ["npm test"] });
  expect(textOf(marked(pasted, { T1: "done" }))).toBe(textOf(pasted).replace("[\u00a0]", "[x]"));
});

test.each([
  ["plan.md", "- [ ] A\n\x1b[32m- [ ] B\x1b[0m\n", "plan.md:2: colour codes hide this task's box"],
  ["prd.json", '```json\n[{"id": "A", "passes": false}]\n```', "prd.json:1: this is not valid JSON: a Markdown fence"],
  ["prd.json", "[\n{“id”: “A”}]", "prd.json:2: this is not valid JSON: it has curly quotes"],
  ["prd.json", '[\n\u00a0{"id": "A", "passes": false}]', "prd.json:2: this is not valid JSON: it has a no-break space"],
])("what pasting left in %s is named: %j", (name, text, message) => {
  expect(() => tasksOf(file(name, text))).toThrow(message);
});

const numbers = Array.from({ length: 10_000 }, (_, index) => index + 1);
test.each([
  [
    "prd",
    prd(
      numbers.map((id) => ({ id: `T${id}`, title: "A", passes: false, dependsOn: id < 10_000 ? [`T${id + 1}`] : [] })),
    ),
  ],
  ["checklist", checklist(...numbers.map((id) => `- [ ] T${id} depends on T${id + 1}`))],
  ["tickets", tickets(Object.fromEntries(numbers.map((id) => [`T${id}.md`, `Status: open\nBlocked by: T${id - 1}`])))],
])("a chain of 10,000 tasks is read and written as %s", (_, backlog) => {
  const done = Object.fromEntries(numbers.map((id) => [`T${id}`, "done"]));
  expect(each(marked(backlog, done))).toEqual(done);
});
