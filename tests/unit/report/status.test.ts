import { expect, test } from "vitest";
import { memoryWarning } from "../../../src/controller/sandbox/start.js";
import { statusOf } from "../../../src/controller/sandbox/state.js";
import { plainText } from "../../../src/views/line.js";
import { listLines } from "../../../src/views/status.js";

const GIB = 2 ** 30;
const NOW = Date.parse("2030-01-03T12:00:00Z");

function statusWith(name: string, createdAt: string, summary?) {
  const containers = { agent: true, proxy: true };
  const repository = { id: "0123456789ab", path: "/home/me/shop" };
  return statusOf({ name, branch: `sandbox/${name}`, repository, createdAt, containers }, summary);
}

test("ls has a row for each sandbox, in which a task's id cannot steer the terminal or take the row over", () => {
  const tasks = [{ status: "done" }, { status: "blocked" }, { status: "open" }];
  const all = [
    statusWith("a", "2030-01-03T09:30:00Z", { state: "running", currentTask: "US-3", tasks, cost: 1.5 }),
    statusWith("b", "2030-01-03T12:00:05Z"),
    statusWith("c", "2030-01-01T11:00:00Z", { state: "running", currentTask: `\x1b[2J\n${"x".repeat(99)}`, tasks }),
  ];
  const cells = (lines) => lines.map((line) => plainText(line).split(/ {2,}/));
  expect(cells(listLines(all, NOW))).toEqual([
    ["NAME", "BRANCH", "STATE", "TASK", "DONE", "COST", "AGE", "ENDED"],
    ["a", "sandbox/a", "running", "US-3", "1/3", "$1.50", "2h", "-"],
    ["b", "sandbox/b", "idle", "-", "-", "-", "0s", "-"],
    ["c", "sandbox/c", "running", expect.stringMatching(/^x{20,31}…$/), "1/3", "-", "2d", "-"],
  ]);
  expect(cells(listLines(all, NOW, true))[1].at(-1)).toBe("/home/me/shop");
});

const tenant = (used: number, limit: number) => ({ used: used * GIB, limit: limit * GIB });

test("memory gets no warning where the limits fit the engine, or most of it is free", () => {
  expect(memoryWarning([tenant(3, 4), tenant(3, 4)], 8 * GIB)).toBeUndefined();
  expect(memoryWarning([tenant(1, 7), tenant(1, 7)], 8 * GIB)).toBeUndefined();
});

test("sandboxes that use most of it, and may take more than it has, get one line", () => {
  expect(memoryWarning([tenant(4, 7), tenant(1, 7)], 8 * GIB)).toBe(
    "2 sandboxes use 5 GiB of the engine's 8 GiB of memory. See them: sandbox ls --all",
  );
});
