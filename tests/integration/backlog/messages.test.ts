import { expect, it } from "vitest";
import { importCommandFor } from "../../../src/backlog/files/paths.js";
import { listTasks } from "../../../src/controller/backlog.js";
import { mergedLines } from "../../../src/views/merged.js";
import { taskLines } from "../../../src/views/tasks.js";
import { planOf, projectWith } from "../config/planning.js";

const PLAN = "- [x] Cart\n- [ ]* 1.2 Fuzz it\n  Model: haiku\n\n## To do\n- Pay\n";

it.each([undefined, "TODO.md"])("`tasks` with the source %s warns of work that it did not read", async (source) => {
  const { path } = await projectWith({ "TODO.md": PLAN });
  const notices = [];
  const { label, tasks } = await listTasks({ cwd: path, env: process.env, emit: (one) => notices.push(one) }, source);
  expect(notices).toEqual([{ type: "warning", text: expect.stringContaining("TODO.md:6: this looks like work") }]);
  expect(JSON.stringify(taskLines(label, tasks))).toContain("Fuzz it  (priority 4; optional; with haiku)");
});

it("`up` gives the same warning", async () => {
  const { notices } = await planOf(await projectWith({ "TODO.md": PLAN }));
  expect(notices).toContainEqual({ type: "warning", text: expect.stringContaining("TODO.md:6: ") });
});

it("`merge` says how to import the statuses of a Beads file, and of no other", () => {
  const shown = (path) => {
    const backlog = {
      path,
      tracked: true,
      tasks: [{ id: "k-1", title: "Cart", status: "done" }],
      leftOut: [],
      ...importCommandFor(path),
    };
    return JSON.stringify(mergedLines({ name: "a", result: "merged", commits: 0, submodules: [], backlog }));
  };
  expect(shown(".beads/issues.jsonl")).toContain("bd import -i .beads/issues.jsonl");
  expect(shown("tasks.jsonl")).not.toContain("bd import");
});
