import { expect, it } from "vitest";
import { findBacklog } from "../../../src/config/backlog-files.js";
import { openRepository } from "../../../src/git/repository.js";
import { projectWith } from "./planning.js";

const BOXES = "- [ ] Add a page\n";
const detected = async (files) => findBacklog(await openRepository((await projectWith(files)).path), undefined);

it.each([
  ["progress.md", { "progress.md": BOXES }],
  ["PRD.JSON", { "PRD.JSON": [{ id: "A", passes: false }], "TODO.md": BOXES }],
  ["Docs/Tickets", { "Docs/Tickets/01-page.MD": "# Add a page\n" }],
  ["Goal.md", { "Goal.md": "Add a page.\n" }],
  ["Todo.md", { "progress.md": "Notes, with no task.\n", "Todo.md": BOXES }],
])("finds a backlog named %s", async (path, files) => {
  const { at, parsed } = await detected(files);
  expect([at.real, parsed.tasks.length]).toEqual([path, 1]);
});

it("names the other backlogs that it passed over", async () => {
  expect((await detected({ "tasks.md": BOXES, "todo.md": BOXES, docs: "a file" })).others).toEqual(["todo.md"]);
});
