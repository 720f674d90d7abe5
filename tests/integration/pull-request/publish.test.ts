import { describe, expect, test } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { filesThatRun } from "../../../src/controller/ship/risky/changes.js";
import { workflowChanges } from "../../../src/controller/ship/risky/workflows.js";
import { openRepository } from "../../../src/git/repository.js";
import { BRANCH, PullRun, until } from "./run.js";

const WORKFLOW = ".github/workflows/ci.yml";
const KEY = ["AKIA", "Z7Q2M4XW9KD3B6TN"].join("");

const started = async (options = {}, files = {}) => (await PullRun.create(files)).start(options);

describe("the pull request", () => {
  test("is opened as a draft at the first task, and follows the run to its end", async () => {
    const run = await started({ watch: false });
    const first = await run.publish("A");
    expect(await run.pushed()).toBe(first);
    expect(run.pulls).toMatchObject([{ title: "Task A", pull: { head: BRANCH, base: "main", draft: true } }]);

    const last = await run.land("B");
    await run.end();
    expect(await run.pushed()).toBe(last);
    expect(run.pulls).toMatchObject([{ title: "Task A, and 1 more task", body: expect.stringContaining("Task B") }]);
    expect(run.pull.body).toMatch(/every task is done/i);
  });

  test("is not opened, and nothing is pushed, by a run that lands nothing", async () => {
    const run = await started();
    await run.end();
    expect([await run.pushed(), run.pulls, run.problems]).toEqual(["", [], ""]);
  });

  test("keeps a person's title and text, also in the next run", async () => {
    const run = await started();
    await run.publish("A");
    await run.end();
    Object.assign(run.pull, { title: "Add billing", body: `Read this first.\n\n${run.pull.body}\n\nThanks.` });
    await run.start();
    await run.publish("B");
    expect(run.pulls).toMatchObject([{ title: "Add billing" }]);
    expect(run.pull.body).toMatch(/^Read this first\..*Task A.*Task B.*Thanks\.$/s);
  });

  test("gets no further push once it is closed, and only new work opens another", async () => {
    const run = await started();
    await run.publish("A");
    run.pull.state = "closed";
    await until(() => expect(run.problems).toContain("#1 is merged or closed"));
    await run.project.git("-C", run.origin, "branch", "--delete", "--force", BRANCH);
    await run.end();
    await run.start();
    await run.end();
    expect([await run.pushed(), run.pulls.length]).toEqual(["", 1]);

    await run.start();
    await run.publish("B");
    expect(run.pulls).toMatchObject([{ state: "closed" }, { state: "open" }]);
  });

  test("is caught up after an outage, and is made once although GitHub's answer was lost", async () => {
    const run = await started();
    run.github.faults = [
      { match: "POST /acme/shop.git/git-receive-pack", times: 1, status: 502, after: true },
      { match: "POST /repos/acme/shop/pulls", times: 1, status: 502, after: true },
    ];
    const commit = await run.publish("A");
    expect([await run.pushed(), run.pulls.length]).toEqual([commit, 1]);
    const told = run.journal.events.flatMap(({ pull }) => pull?.problems ?? []);
    expect(told).toEqual([expect.stringMatching(/cannot push to acme\/shop.*tried again/s)]);
  });

  test("says what to do where the last push of a run fails", async () => {
    const run = await started();
    await run.publish("A");
    run.github.isReadOnly = true;
    await run.land("B");
    await run.end();
    expect(run.problems).toMatch(/token cannot push to acme\/shop.*sandbox pr main/s);
  });

  test("holds no secret that the run's report quotes", async () => {
    const run = await started();
    await run.publish("A");
    run.journal.append({ type: "task.blocked", task: "B", reason: `the key ${KEY} is refused` });
    await run.end();
    expect(run.pull.body).toContain("the key (a possible secret) is refused");
  });
});

describe("a run is refused before its first task", () => {
  test.for<[string, RegExp, (run: PullRun) => unknown, object?]>([
    ["a token that cannot push", /cannot push to acme\/shop.*Contents/s, (run) => (run.github.isReadOnly = true)],
    [
      "a token that cannot open a pull request",
      /cannot open a pull request.*Pull requests: Read and write/s,
      (run) => run.github.faults.push({ match: "POST /repos/acme/shop/pulls", times: 9, status: 403 }),
    ],
    [
      "a token that cannot read CI, with --watch",
      /Actions: Read/,
      (run) => run.github.faults.push({ match: "/actions/", times: 9, status: 403 }),
    ],
    ["a base that GitHub lacks", /has no branch develop/, () => undefined, { base: "develop" }],
    ["a push to the default branch", /main is a branch to merge into/, () => undefined, { branch: "main" }],
    ["a colleague's branch of that name", /commits that are not this sandbox's/, (run) => run.pushByHand(run.base)],
  ])("for %s", async ([, message, prepare, options]) => {
    const run = await PullRun.create();
    await prepare(run);
    const before = await run.pushed();
    expect(await run.start(options).catch(explain)).toMatch(message);
    expect([await run.pushed(), run.pulls]).toEqual([before, []]);
  });
});

describe("work is held back", () => {
  test("from a change to a workflow on, until the user has pushed that", async () => {
    const run = await started();
    await run.publish("A");
    const safe = await run.land("B");
    const held = await run.land("C", { [WORKFLOW]: "on: push\n" });
    await until(() => expect(run.problems).toMatch(/changes the CI workflow .*ci\.yml.*sandbox pr main/s));
    expect(await run.pushed()).toBe(safe);
    expect(run.pull.body).toContain("Not all of this is pushed");

    await run.project.git("push", "--quiet", run.origin, `${held}:refs/heads/${BRANCH}`);
    const later = await run.publish("D");
    expect(await run.pushed()).toBe(later);
    expect(run.pull.body).not.toContain("Not all of this is pushed");
  });

  test.for<[string, RegExp, Record<string, string | null>[]]>([
    [
      "a workflow that a later commit removes",
      /new\.yml/,
      [{ ".github/workflows/new.yml": "" }, { ".github/workflows/new.yml": null }],
    ],
    ["a workflow that is moved away", /ci\.yml/, [{ [WORKFLOW]: null, "ci.txt": "on: push\n" }]],
    ["an action of the repository's own", /action\.yml/, [{ ".github/actions/setup/action.yml": "runs: {}\n" }]],
    [
      "a secret that a later commit removes",
      /possible secret.*keys\.txt/,
      [{ "keys.txt": `${KEY}\n` }, { "keys.txt": null }],
    ],
    ["a file that is too large to scan", /dump\.sql is too large/, [{ "dump.sql": "-\n".repeat(3 * 2 ** 20) }]],
  ])("for %s", async ([, message, changes]) => {
    const run = await started({}, { [WORKFLOW]: "on: push\n" });
    await run.land("A", ...changes);
    await run.end();
    expect(run.problems).toMatch(message);
    expect([await run.pushed(), run.pulls]).toEqual(["", []]);
  });

  test("for the removal of a workflow that a colleague has added", async () => {
    const run = await started();
    await run.land("A", { [WORKFLOW]: "on: push\n" });
    const theirs = await run.head();
    await run.land("B", { [WORKFLOW]: null });
    const folder = await openRepository(run.project.path);
    const found = await workflowChanges(folder, [`${theirs}^`, theirs], await run.head(), filesThatRun());
    await run.end();
    expect(found).toEqual([{ path: WORKFLOW, commit: await run.head() }]);
  });

  test("but not for the user's own workflow, which a sync merges in", async () => {
    const run = await started();
    const own = await run.publish("A");
    await run.project.git("checkout", "--quiet", "-b", "user", run.base);
    run.project.write({ [WORKFLOW]: "on: push\n" });
    await run.project.commit("Add CI");
    run.base = await run.head();
    await run.project.git("checkout", "--quiet", "--detach", own);
    await run.project.git("merge", "--quiet", "--no-edit", "user");
    await run.moveBranch();
    await run.end();
    expect([await run.pushed(), run.problems]).toEqual([await run.head(), ""]);
  });
});

describe("on the branch at GitHub", () => {
  test("a colleague's commit is taken in, and never overwritten", async () => {
    const run = await started();
    const theirs = await run.pushByHand(await run.publish("A"));
    await run.land("B");
    await run.looked();
    expect([await run.pushed(), run.takenIn]).toEqual([theirs, [theirs]]);

    await run.project.git("merge", "--quiet", "--no-edit", theirs);
    await run.moveBranch();
    run.journal.append({ type: "request.answered", id: "take-in", outcome: "done", why: "it has landed" });
    await run.end();
    expect([await run.pushed(), run.problems]).toEqual([await run.head(), ""]);
  });

  test("a colleague's forced push stays, and the user is told", async () => {
    const run = await started();
    await run.publish("A");
    const theirs = await run.pushByHand(run.base);
    await run.land("B");
    await run.end();
    expect(run.problems).toContain("has removed or replaced commits");
    expect([await run.pushed(), run.takenIn]).toEqual([theirs, []]);
  });

  test("commits that a colleague has only taken off are not pushed again", async () => {
    const run = await started();
    const first = await run.publish("A");
    await run.publish("B");
    await run.project.git("push", "--quiet", "--force", run.origin, `${first}:refs/heads/${BRANCH}`);
    await run.end();
    expect([await run.pushed(), run.problems]).toEqual([first, expect.stringContaining("has removed or replaced")]);
  });

  test("the runner replaces the sandbox's commits once a sync has rebuilt them, whoever has pushed them", async () => {
    const run = await started();
    await run.publish("A");
    const held = await run.land("B", { [WORKFLOW]: "on: push\n" });
    await run.project.git("push", "--quiet", run.origin, `${held}:refs/heads/${BRANCH}`);
    await run.looked();
    await run.project.git("commit", "--quiet", "--amend", "--message", "Do B again");
    await run.moveBranch();
    await run.end();
    expect([await run.pushed(), run.problems]).toEqual([await run.head(), ""]);
  });
});
