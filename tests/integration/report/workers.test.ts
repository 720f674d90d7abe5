import { afterAll, beforeAll, expect, test } from "vitest";
import { report } from "../../../src/controller/api/library/commands.js";
import { buildReport } from "../../../src/controller/report/build.js";
import { openRepository } from "../../../src/git/repository.js";
import { reportMarkdown } from "../../../src/report/forms/markdown.js";
import { reportLines } from "../../../src/views/report.js";
import { Night, parallelNight, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";
import { shown } from "../../unit/report/journal.js";

let project: Project;
beforeAll(async () => {
  project = await Project.create({ files: SHOP });
});
afterAll(() => project.remove());

/** The report as it is while the sandbox exists. */
async function reportOn(night: Night) {
  const savedRuns = await night.keep({ removed: false });
  return buildReport({ repository: await openRepository(project.path), savedRuns, state: "idle" });
}

test("each worker has a lane, a lost race is no failure, and a check in the workspace is named", async () => {
  const found = await reportOn(parallelNight(project, "crew"));
  const iterations = found.timeline.filter(({ kind }) => kind === "iteration");
  expect(iterations.map(({ worker, task, ms, cost, lostRace }) => [worker, task, ms / 60_000, cost, lostRace])).toEqual(
    [
      [1, "A", 12, 1, undefined],
      [2, "B", 20, 2, true],
      [3, "C", 26, 3, undefined],
      [1, "D", 25, 4, undefined],
      [2, "B", 17, 5, undefined],
      [3, "C", 20, 6, undefined],
    ],
  );
  expect(found.done).toMatchObject([
    { id: "A", workspaceChecks: ["browser"], reject: "sandbox reject A --name crew --why '...'" },
    { id: "B", iterations: 2, lostRaces: 1, cost: 7 },
    { id: "C", iterations: 2 },
    { id: "D" },
  ]);
  expect([found.done[1].workspaceChecks, found.done[2].lostRaces]).toEqual([undefined, undefined]);

  const text = shown(reportLines(found));
  expect(text).toContain("1 lost race");
  expect(text).toContain(`the check "browser" ran in the agent's workspace and not in a clean checkout`);
  expect(text.match(/sandbox reject/g)).toHaveLength(4);
  expect(reportMarkdown(found)).toContain("sandbox reject");
  expect(reportMarkdown(found, { forPullRequest: true })).not.toContain("sandbox reject");

  const page = await report({ cwd: project.path, name: "crew@1", format: "html" });
  const lanes = page.split('<span class="lane">').slice(1);
  const colours = (lane: string) => [...lane.split("</svg>")[0].matchAll(/<rect class="(\w+)"/g)].map(([, it]) => it);
  expect(lanes.map((lane) => colours(lane).join(" "))).toEqual(["idle good good", "idle race good", "idle bad good"]);
});

test("a task that is rejected after a later run is open again, and its revert is no stray commit", async () => {
  const night = new Night(project, "rejected").run({ A: "First", B: "Second" }).work("A").end("iterations", "limit");
  night
    .run({ A: { status: "done" }, B: "Second" })
    .work("B")
    .end();
  const head = night.commit("Revert A", { "A.txt": null });
  night.event("branch.moved", { head, made: [head], base: "«main^0»", passed: ["pest"] }, 600);
  night.event("task.rejected", { task: "A", why: "Use the mailer" });

  const { done, open, work, run, timeline } = await reportOn(night);
  expect(done.map(({ id }) => id)).toEqual(["B"]);
  expect(open).toMatchObject([{ id: "A", why: "rejected: Use the mailer" }]);
  expect(work).toMatchObject({ commits: 3, cautions: [], files: [{ path: "B.txt" }] });
  expect([run.ms, ...timeline.map(({ ms }) => ms)].map((ms) => ms / 60_000)).toEqual([12, 2, 10]);
});

test("after a replay, the tasks of this run and of earlier ones have their new commits and only their own changes", async () => {
  const night = new Night(project, "replayed").run({ A: "First", B: "Second" }).work("A").end("iterations", "limit");
  night
    .run({ A: { status: "done" }, B: "Second" })
    .work("B")
    .end();
  const base = night.restart().commit("The user's", { "user.txt": "mine\n" });
  const [a, b] = [night.commit("First again", { "A.txt": "A\n" }), night.commit("Second again", { "B.txt": "B\n" })];
  const replayed = [
    ["«:1»", a],
    ["«:2»", b],
  ];
  const fit = night.commit("Fit them to the new base", { "fit.txt": "fit\n" });
  night.event("branch.moved", { head: fit, base, passed: ["pest"], replayed, made: [fit] });

  const { done, work } = await reportOn(night);
  expect(work.cautions.join()).not.toContain("no iteration made");
  const hashes = (await project.git("rev-list", "--reverse", "-4", "sandbox/replayed")).split("\n");
  expect(done).toMatchObject([
    { id: "A", commits: [{ hash: hashes[1] }], changes: [{ from: hashes[0], files: [{ path: "A.txt" }] }] },
    { id: "B", commits: [{ hash: hashes[2] }], changes: [{ from: hashes[1], files: [{ path: "B.txt" }] }] },
  ]);
});
