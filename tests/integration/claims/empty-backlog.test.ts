import { expect, test } from "vitest";
import { planOf, projectWith, refusalOf } from "../config/planning.js";

const WATCH = { watch: true };
const warnings = ({ notices }) => notices.flatMap(({ type, text }) => (type === "warning" ? text : [])).join("\n");

test.each([
  ["prd.json", { "prd.json": '{"userStories": []}' }],
  ["TODO.md", { "TODO.md": "" }],
  ["TODO.md", { "TODO.md": "# Tasks\n" }],
  ["tickets", { "tickets/.gitkeep": "" }],
])("%s with no task can be watched, with a warning, and not run: %j", async (path, files) => {
  const project = await projectWith(files);
  for (const tasks of [undefined, path]) {
    const plan = await planOf(project, { tasks, ...WATCH });
    expect([plan.job.backlog.source.path, plan.job.backlog.content.tasks.size]).toEqual([path, 0]);
    expect(warnings(plan)).toContain(`${path}: no task was found`);
  }
  expect(await refusalOf(planOf(project))).toContain("no task was found");
});

test("a watch neither guesses among task-less files nor accepts a broken backlog or an empty goal", async () => {
  const project = await projectWith({ "PRD.md": "Prose.\n", "TODO.md": "# Tasks\n", "x.json": "{", "x/goal.md": "" });
  expect(await refusalOf(planOf(project, WATCH))).toContain("no backlog was found");
  expect(await refusalOf(planOf(project, { tasks: "x.json", ...WATCH }))).toContain("x.json:1");
  expect(await refusalOf(planOf(project, { tasks: "x/goal.md", ...WATCH }))).toContain("the file is empty");

  project.write({ "TODO.md": "- [ ] Add a page\n" });
  const plan = await planOf(project, { mount: true, ...WATCH });
  expect(plan.job.backlog.source.path).toBe("TODO.md");
  expect(warnings(plan)).toContain("a commit of yours on this branch ends the watch");
});
