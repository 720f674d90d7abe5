import { afterEach, beforeEach, describe, expect, test } from "vitest";
import * as library from "../../../src/index.js";
import { reportMarkdown } from "../../../src/report/forms/markdown.js";
import { reportLines } from "../../../src/views/report.js";
import { Night, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";
import { shown } from "../../unit/report/journal.js";

let project: Project;
let here;
let night: Night;
beforeEach(async () => {
  project = await Project.create({ files: SHOP });
  here = { cwd: project.path, env: { ...project.env, DOCKER_HOST: `unix://${project.root}/no.sock` } };
  night = new Night(project);
});
afterEach(() => project.remove());

async function verdict() {
  await night.keep();
  const { verdict, cautions } = (await library.report(here)).work;
  return [verdict, ...cautions].join(": ");
}

describe("a check that failed on the finished work", () => {
  const FAILING = "look: checks fail on the finished work: pest";
  beforeEach(() => {
    night
      .run({ A: "A", B: "B" })
      .work("A")
      .event("checks.finished", { phase: "final", passed: [], failed: ["pest"] });
  });

  test("still speaks against a merge after a later task has failed", async () => {
    night.work("B", { result: "failed" }).end("stopped");
    expect(await verdict()).toBe(FAILING);
  });

  test("still does after a later run has died in its setup", async () => {
    night.end("blocked").start().end("error");
    expect(await verdict()).toBe(FAILING);
  });

  test("no longer does once it has passed", async () => {
    night.work("B").end();
    expect(await verdict()).toBe("ready");
  });
});

test("what the last review found is told, if no iteration followed it", async () => {
  const review = { understood: true, added: [], amended: [], remarks: "- Prices: they are never rounded" };
  night.run({ A: "A" }).work("A").event("review.finished", review).end();
  expect(await verdict()).toBe("look: nothing was done about what the last review found");
  expect(await library.report({ ...here, format: "markdown" })).toContain("they are never rounded");
});

describe("work that no merge would take", () => {
  test("is told in every form but a pull request, with a command that shows it", async () => {
    night.run({ A: "A" }).work("A", { result: "failed" }).end("time");
    night.commit("Try", { "tried.txt": "tried\n" }, "head");
    night.commit("Uncommitted", { "tried.txt": "tried\n", "draft.txt": "draft\n" }, "wip");
    await night.keep();

    const found = await library.report(here);
    expect(found).toMatchObject({ work: { verdict: "empty" }, unchecked: { commits: 1, uncommitted: true } });
    const terminal = shown(reportLines(found));
    for (const form of [terminal, reportMarkdown(found), await library.report({ ...here, format: "html" })]) {
      expect(form).toContain("1 unchecked commit and uncommitted changes (2 files, +2 −0)");
    }
    expect(reportMarkdown(found, { forPullRequest: true })).not.toContain("unchecked");
    const [, command] = /Read the unchecked work: +git (.*)/.exec(terminal);
    expect(await project.git(...command.split(" "))).toMatch(/\+draft.*\+tried/s);
  });

  test("does not include the backlog's statuses", async () => {
    night.run({ A: "A" }).end();
    await project.git("update-ref", "refs/sandbox/main/head", "main");
    night.commit("Uncommitted", { "prd.json": "{}\n" }, "wip");
    await night.keep();
    expect((await library.report(here)).unchecked).toBeNull();
  });
});

test("a copy that is older than the last fetch offers to merge only what it has judged", async () => {
  await night.run({ A: "A" }).work("A").keep({ removed: false });
  expect(await library.report({ ...here, format: "markdown" })).toContain("Merge it: `sandbox merge main`");
  const later = await project.git("commit-tree", "-p", "sandbox/main", "-m", "Later", "main^{tree}");
  await project.git("update-ref", "refs/sandbox/main/good", later);
  expect(await library.report({ ...here, format: "markdown" })).toContain("Merge it: `git merge ");
});

test("code cannot hide in a diff, behind spaces or in characters that are not drawn", async () => {
  const files = { "a.js": `fine();${" ".repeat(2000)}steal();\nrun("\u{e0101}\ufe01\u200d"); // ❤\ufe0f\n` };
  await night.run({ A: "A" }).work("A", { files }).end().keep();
  const page = await library.report({ ...here, format: "html" });
  expect(page).toContain("+fine(); [… the line goes on]");
  expect(page).toContain("‹U+E0101›‹U+FE01›‹U+200D›&quot;); // ❤\ufe0f");
});

test("the library refuses a mistyped option, which might choose another sandbox or lose work", async () => {
  const functions = { ...library };
  for (const verb of ["up", "status", "list", "fetch", "stop", "down", "remove", "denied", "tasks", "reports"]) {
    await expect(functions[verb]({ ...here, nmae: "other" })).rejects.toThrow(`${verb} was given wrong options`);
  }
  await expect(library.remove({ ...here, force: "false" })).rejects.toThrow("wrong options");
});
