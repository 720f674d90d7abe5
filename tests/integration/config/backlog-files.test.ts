import { expect, it } from "vitest";
import { findBacklog } from "../../../src/config/backlog-files.js";
import { openRepository } from "../../../src/git/repository.js";
import { projectWith } from "./planning.js";

const BOXES = "- [ ] Add a page\n";
const WORDED = "- Add a page [pending]\n";
const ISSUE = '{"id":"a-1","title":"Add a page","status":"open"}\n';
const detected = async (files) => findBacklog(await openRepository((await projectWith(files)).path), undefined);

it.each([
  ["progress.md", { "progress.md": BOXES }],
  ["PRD.JSON", { "PRD.JSON": [{ id: "A", passes: false }], "TODO.md": BOXES }],
  ["Docs/Tickets", { "Docs/Tickets/01-page.MD": "# Add a page\n" }],
  ["Goal.md", { "Goal.md": "Add a page.\n" }],
  ["Todo.md", { "progress.md": "Notes, with no task.\n", "Todo.md": BOXES }],
  ["tasks.yaml", { "tasks.yaml": "tasks:\n  - title: Add a page\n" }],
  ["docs/sprint-status.yaml", { "docs/sprint-status.yaml": "development_status:\n  1-1-add-a-page: backlog\n" }],
  [".beads/issues.jsonl", { ".beads/issues.jsonl": ISSUE, "tasks.yaml": "tasks:\n  - name: build\n    run: make\n" }],
  [".ralph/agent/tasks.jsonl", { ".ralph/agent/tasks.jsonl": ISSUE }],
  ["todo.txt", { "todo.txt": WORDED }],
  ["TODO.md", { "PRD.md": WORDED, "TODO.md": BOXES }],
  ["TASKS.md", { "PROGRESS.md": "- ✅ Set up the project\n", "TASKS.md": WORDED }],
])("finds a backlog named %s", async (path, files) => {
  const { at, parsed } = await detected(files);
  expect([at.real, parsed.tasks.length]).toEqual([path, 1]);
});

it("names the other backlogs that it passed over", async () => {
  expect((await detected({ "tasks.md": BOXES, "todo.md": BOXES, docs: "a file" })).others).toEqual(["todo.md"]);
});

it("says how to import a Beads file, unless Beads has no database", async () => {
  const warnings = async (config) => (await detected({ ".beads/issues.jsonl": ISSUE, ...config })).parsed.warnings;
  const exported = [expect.stringMatching(/only an export.*`bd import -i .beads\/issues.jsonl`/)];
  expect(await warnings({})).toEqual(exported);
  expect(await warnings({ ".beads/config.yaml": "# no-db: true\n" })).toEqual(exported);
  expect(await warnings({ ".beads/config.yaml": "no-db: true\n" })).toEqual([]);
});
