import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { report, reports } from "../../../src/controller/api/library/commands.js";
import { reportLines } from "../../../src/views/report.js";
import { mixedNight, Night, SHOP } from "../../support/night.js";
import { Project } from "../../support/project.js";
import { shown } from "../../unit/report/journal.js";

let project: Project;
let said: string[];
afterEach(() => project.remove());

/** With no Docker to be had. */
async function shop() {
  project = await Project.create({ files: SHOP });
  said = [];
  const env = { ...project.env, DOCKER_HOST: `unix://${project.root}/no.sock` };
  return { cwd: project.path, env, onProgress: ({ text }) => said.push(text) };
}

test("a report has what needs a decision, and shows that first", async () => {
  const here = await shop();
  await mixedNight(project).keep({ removed: false });
  const found = await report(here);

  expect(found).toMatchObject({ name: "main", state: "unknown", counts: { done: 3, blocked: 1, open: 1, total: 5 } });
  expect(said.join()).toContain("so this is from the copy on this machine");
  expect(found.run).toMatchObject({ stopReason: "blocked", iterations: 5, cost: 3.5, waitedMs: 90 * 60_000 });
  expect(found.blocked).toMatchObject([
    {
      id: "B",
      iterations: 2,
      output: expect.stringContaining("it charges a card"),
      rescue: { ref: "refs/sandbox/main/rescue/run-1-1", files: [{ path: "tried.txt", added: 1 }] },
      allow: "sandbox allow api.stripe.com --name main",
    },
  ]);
  expect(found.flagged.map(({ kind, path, tasks }) => `${kind} ${path} ${tasks}`)).toEqual([
    "test tests/cart.test.js C",
    "runs package.json C",
    "dependency package.json C",
  ]);
  expect(found.done[0]).toMatchObject({
    id: "A",
    cost: 1.5,
    checks: ["pest"],
    changes: [{ files: [{ path: "src/cart.js" }] }],
  });
  expect(found.work).toMatchObject({ commits: 3, cautions: ["3 changes to look at closely", "no check covers D"] });
  expect(found.timeline.map(({ kind, ms }) => `${kind} ${ms / 60_000}`).join()).toBe(
    "setup 2,iteration 25,iteration 14,iteration 14,wait 90,iteration 10,iteration 10",
  );
  const inOrder =
    /Ended \(blocked\).*Look before.*Blocked.*charges a card.*sandbox allow.*skips a test.*Done.*Stripe.*\$3\.50/s;
  expect(shown(reportLines(found))).toMatch(inOrder);
  expect(await report({ ...here, format: "markdown" })).toMatch(inOrder);
});

describe("what is safe to merge", () => {
  const verdictOn = async (play: (night: Night) => Night) => {
    const here = await shop();
    await play(new Night(project)).end().keep();
    const { verdict, cautions } = (await report(here)).work;
    return [verdict, ...cautions].join(": ");
  };

  test.each<[string, (night: Night) => Night]>([
    ["ready", (night) => night.run({ A: "A" }).work("A", { result: "failed" }).work("A")],
    ["empty", (night) => night.run({ A: "A" }).work("A", { result: "failed" })],
    ["look: it holds part of the work on A", (night) => night.run({ A: "A" }).work("A", { result: "progress" })],
    [
      "look: checks fail on the finished work: pest",
      (night) =>
        night
          .run({ A: "A" })
          .work("A")
          .event("checks.finished", { phase: "final", passed: [], failed: ["pest"] }),
    ],
    [
      "look: checks that failed before the run and have not passed since: lint",
      (night) => night.run({ A: "A" }, { failed: ["lint"] }).work("A"),
    ],
    [
      "look: 1 change to look at closely: 1 commit that no iteration made",
      (night) => {
        night.run({ A: "A" }).work("A").end().commit("By hand", { ".husky/pre-commit": "echo\n" });
        return night.run({ B: "B" }).work("B");
      },
    ],
  ])("%s", async (expected, play) => expect(await verdictOn(play)).toBe(expected));

  test("it follows the repository: merged, and missing once the commits are gone", async () => {
    const here = await shop();
    await new Night(project).run({ A: "A" }).work("A").end().keep();
    await project.git("merge", "--ff-only", "refs/sandbox/main/good");
    expect((await report(here)).work.verdict).toBe("merged");

    await project.git("reset", "--hard", "HEAD^");
    await project.git("update-ref", "-d", "refs/sandbox/main/good");
    await project.git("branch", "-D", "sandbox/main");
    await project.git("reflog", "expire", "--expire=now", "--all");
    await project.git("prune", "--expire=now");
    expect(await report(here)).toMatchObject({ work: { verdict: "missing" }, done: [{ commits: [{ subject: "A" }] }] });
    expect(await report({ ...here, format: "html" })).toContain("Cannot be judged");
  });
});

test("what an earlier run left on the branch is in the report on a later one, and each can be chosen", async () => {
  const here = await shop();
  const night = new Night(project).run({ A: "A" }).work("A", { flags: ["changed the protected file Makefile"] });
  await night
    .note("iteration 1, A", "first")
    .end()
    .run({ B: "B" })
    .work("B")
    .note("iteration 1, B", "second")
    .end()
    .keep();

  expect(await report(here)).toMatchObject({
    run: { number: 2, iterations: 1 },
    work: { commits: 2, verdict: "look" },
    flagged: [{ kind: "protected", path: "Makefile", tasks: ["A"] }],
    done: [
      { id: "A", run: 1 },
      { id: "B", run: 2 },
    ],
    feedback: [{ text: "first" }, { text: "second" }],
  });
  const first = {
    run: { number: 1, last: 2 },
    work: { commits: 1 },
    done: [{ id: "A" }],
    feedback: [{ text: "first" }],
  };
  expect(await report({ ...here, run: 1 })).toMatchObject(first);
  // `sandbox merge` would take the second run's work too.
  expect(await report({ ...here, run: 1, format: "markdown" })).toContain("Merge it: `git merge ");
  expect(await report({ ...here, format: "markdown" })).toContain("Merge it: `sandbox merge main`");
  await expect(report({ ...here, run: 3 })).rejects.toThrow("main has no run 3");
  await expect(report({ ...here, run: 0 })).rejects.toThrow("wrong options");
});

test("a name that is used again keeps both reports, and the first still names its own rescued work", async () => {
  const here = await shop();
  const blocked = (night: Night, text: string) =>
    night
      .run({ A: text })
      .block("A", text, { [text]: text })
      .end()
      .keep();
  await blocked(new Night(project), "old");
  const rescued = await project.git("rev-parse", "refs/sandbox/main/rescue/run-1-0");
  await blocked(new Night(project, "main", Date.parse("2026-04-01")), "new");

  expect(await report({ ...here, name: "main" })).toMatchObject({ id: "main@2", blocked: [{ reason: "new" }] });
  expect(said.at(-1)).toContain("sandbox report main@1");
  expect((await report({ ...here, name: "main@1" })).blocked).toMatchObject([
    { reason: "old", rescue: { ref: rescued } },
  ]);
  expect((await reports(here)).map(({ id }) => id)).toEqual(["main@2"]);
  expect((await reports({ ...here, all: true })).map(({ id }) => id)).toEqual(["main@1", "main@2"]);
  await expect(report({ ...here, name: "main@3" })).rejects.toMatchObject({ detail: "It has:\nmain@1\nmain@2" });
  await expect(report({ ...here, name: "../main@1" })).rejects.toThrow("cannot be a sandbox's name");
});

test("a run that was cut off says so, and the time that it lay still is not counted", async () => {
  const here = await shop();
  const night = new Night(project).run({ A: "A", B: "B" }).work("A").event("run.interrupted", {}, 5);
  const limits = {
    iterations: 1,
    time: 1,
    iterationTime: 1,
    idle: 1,
    cost: 1,
    attempts: 1,
    stalls: 1,
    cooldown: 0,
    reserve: 0,
  };
  night.event("run.resumed", { policy: { limits, only: [], pick: "order" } }, 55).event("run.ready", {}, 1);
  await night
    .event("iteration.started", { iteration: 2, task: "B", title: "B", attempt: 1, head: "", tree: "" })
    .keep();

  const found = await report(here);
  expect(found.timeline.map(({ kind, ms }) => `${kind} ${ms / 60_000}`).join()).toBe(
    "setup 2,iteration 10,interrupted 60,setup 1,iteration 0",
  );
  expect(found.run.ms).toBe(13 * 60_000);
  expect(shown(reportLines(found))).toContain("Interrupted: iteration 2, on B");
});

test("a wait for the reviewer does not count towards a task's time", async () => {
  const here = await shop();
  const started = { iteration: 1, task: "A", title: "A", attempt: 1, head: "", tree: "" };
  const night = new Night(project).run({ A: "A" }).event("iteration.started", started).wait(90);
  night.event("iteration.finished", { iteration: 1, task: "A", head: "", result: "failed" }, 5);
  await night.block("A", "the reviewer objects").wait(30).end().keep();
  expect((await report(here)).blocked).toMatchObject([{ ms: 5 * 60_000 }]);
});

test("a watch is one wait, whatever other sandboxes claim meanwhile, and a lost notification is told", async () => {
  const here = await shop();
  const watch = { until: Date.parse("2026-03-03T06:00:00Z"), reason: "watch", why: "no task is open" };
  const claims = { taken: [{ task: "A", sandbox: "other", state: "done" }], freed: [] };
  const night = new Night(project).run({ A: "A" }).event("wait.started", watch).event("claims.read", claims, 10);
  night.event("backlog.read", { tasks: [], openEnded: false }, 10).event("wait.started", watch);
  night.event("run.finished", { stopReason: "time", why: "it reached its time limit" }, 40);
  await night.event("notification.failed", { webhook: "ntfy", title: "", why: "503", again: false }, 5).keep();

  expect(await report(here)).toMatchObject({
    run: { ms: 62 * 60_000, warnings: ["ntfy was not notified: 503"] },
    timeline: [{ kind: "setup" }, { kind: "wait", reason: "watch", ms: 60 * 60_000 }],
    open: [{ id: "A", why: expect.stringMatching(/done .*other/) }],
  });
});

test("a damaged copy is named, and hides no other", async () => {
  const here = await shop();
  const night = (name: string) => new Night(project, name).run({ A: "A" }).work("A").end().keep();
  const [a, b] = [await night("a"), await night("b"), await night("id")];
  writeFileSync(join(a.folder, "run-1.jsonl.gz"), "not gzip");
  writeFileSync(join(b.folder, "sandbox.json"), JSON.stringify({ ...b.record, v: 2 }));

  await expect(report({ ...here, name: "a" })).rejects.toThrow(`cannot read ${a.folder}`);
  await expect(report({ ...here, name: "b" })).rejects.toThrow("this release cannot read");
  expect((await reports({ ...here, all: true })).map(({ id }) => id)).toEqual(["id@1"]);
  expect(said.filter((text) => text.includes("cannot read"))).toHaveLength(2);
});

test("a kept report of version 1 opens", async () => {
  const here = await shop();
  cpSync(assetPath("tests/fixtures/stored/report-v1"), join(project.path, ".git/sandbox/main/reports/1"), {
    recursive: true,
  });
  const found = await report({ ...here, name: "main" });
  expect(found).toMatchObject({
    state: "removed",
    run: { stopReason: "blocked" },
    blocked: [{ denied: ["denied.example"] }],
  });
  expect(found.done.length).toBeGreaterThan(0);
  expect(found.feedback).toHaveLength(1);
});
