import { describe, expect, test } from "vitest";
import { BRANCH, PullRun, until } from "./run.js";

/** A watching run whose pull request is open. */
async function opened(options = {}) {
  const run = await (await PullRun.create()).start(options);
  const commit = await run.publish("A");
  Object.assign(run.pull, { reviews: [], reviewComments: [] });
  return { run, commit };
}

const awaitTasks = (run: PullRun, count: number) => until(() => expect(run.followUps).toHaveLength(count));
const replies = (run: PullRun, thread: number) =>
  run.pull.reviewComments.filter(({ to, body }) => to === thread && body.startsWith("<!--")).map(({ body }) => body);

describe("review comments", () => {
  test("become a task for each thread, which gets one reply that names its commit", async () => {
    const { run } = await opened();
    const asked = "Rename {{ total }} to $(sum)";
    run.pull.reviewComments.push(
      { id: 1, user: "writer", body: asked, path: "src/cart.js" },
      { id: 2, to: 1, user: "maintainer", body: "And its test" },
      { id: 3, user: "writer", body: "Round it" },
    );
    await awaitTasks(run, 2);
    const [rename, round] = run.followUps;
    expect(rename).toMatchObject({ id: "pr-1-1", title: "Review comment on src/cart.js:1" });
    for (const part of [asked, "And its test", "+the line in question"]) expect(rename.body).toContain(part);

    const commits = [await run.publish(rename.id), await run.publish(round.id)];
    await run.end();
    await run.start();
    await run.looked();
    expect([replies(run, 1), replies(run, 3)]).toEqual(commits.map((hash) => [expect.stringContaining(hash)]));
    expect([run.followUps, run.pull.title]).toEqual([[], "Task A"]);
  });

  test("count only from people with write access, and only once they are submitted", async () => {
    const { run } = await opened();
    const draft = { id: 9, user: "maintainer", state: "PENDING", body: "" };
    run.pull.reviews.push(
      draft,
      { id: 10, user: "stranger", state: "CHANGES_REQUESTED", body: "Foreign" },
      { id: 11, user: "writer", state: "APPROVED", body: "Fine work" },
    );
    run.pull.reviewComments.push(
      { id: 1, user: "stranger", body: "Foreign" },
      { id: 2, user: "reader", body: "Foreign" },
      { id: 3, user: "helper[bot]", body: "Foreign" },
      { id: 4, to: 1, review: 9, user: "maintainer", body: "Yes, rename it" },
    );
    await run.looked();
    expect(run.followUps).toEqual([]);

    draft.state = "COMMENTED";
    await awaitTasks(run, 1);
    expect(run.followUps[0].body).toContain("Yes, rename it");
    expect(run.followUps[0].body).not.toContain("Foreign");
  });

  test("are left alone without --watch", async () => {
    const { run } = await opened({ watch: false });
    run.pull.reviewComments.push({ id: 1, user: "writer", body: "Rename it" });
    await run.publish("B");
    await run.end();
    expect(run.followUps).toEqual([]);
  });

  test("get the reason where the task is blocked, as text that notifies nobody", async () => {
    const { run, commit } = await opened();
    run.pull.reviews.push({ id: 1, user: "writer", state: "CHANGES_REQUESTED", body: "Use the old mailer" });
    await awaitTasks(run, 1);
    run.journal.append({ type: "task.blocked", task: "pr-1-1", reason: "ask @everyone, it fixes #3" });
    await until(() => expect(run.pull.comments).toHaveLength(1));
    const [{ body }] = run.pull.comments;
    expect(body).toMatch(new RegExp(`Use the old mailer.*Not done, as of ${commit}: ask`, "s"));
    expect(body).not.toMatch(/@everyone|fixes #3/);
  });

  test("answer the question that the thread's task has asked, and after a done task make a new one", async () => {
    const { run } = await opened();
    run.pull.reviewComments.push({ id: 1, user: "writer", body: "Rename it" });
    await awaitTasks(run, 1);
    run.ask("pr-1-1", "To what?");
    await until(() => expect(replies(run, 1)).toEqual([expect.stringMatching(/has a question.*To what\?/)]));

    run.pull.reviewComments.push({ id: 2, to: 1, user: "writer", body: "To sum" });
    const answered = { id: "pr-1-1", status: "open", notes: [{ text: "Comment by writer:\nTo sum" }] };
    await until(() => expect(run.followUps).toMatchObject([answered]));
    const commit = await run.publish("pr-1-1");
    expect(replies(run, 1)[1]).toContain(commit);

    run.pull.reviewComments.push({ id: 3, to: 1, user: "writer", body: "Its test too" });
    await awaitTasks(run, 2);
    expect(run.followUps[1].body).toMatch(/Rename it.*To sum.*earlier iteration:\nAddressed in.*Its test too/s);
  });

  test("get no reply while their commit is held back", async () => {
    const { run } = await opened();
    run.pull.reviewComments.push({ id: 1, user: "writer", body: "Run it in CI too" });
    await awaitTasks(run, 1);
    const held = await run.land("pr-1-1", { ".github/workflows/ci.yml": "on: push\n" });
    await run.looked();
    expect(replies(run, 1)).toEqual([]);
    await run.project.git("push", "--quiet", run.origin, `${held}:refs/heads/${BRANCH}`);
    await until(() => expect(replies(run, 1)).toEqual([expect.stringContaining(held)]));
  });

  test("that a run did not get to are tasks of the next", async () => {
    const { run } = await opened();
    run.pull.reviewComments.push({ id: 1, user: "writer", body: "Rename it" });
    await awaitTasks(run, 1);
    await run.end();
    await run.start();
    await awaitTasks(run, 1);
    expect(run.followUps).toMatchObject([{ id: "pr-1-1", body: expect.stringContaining("Rename it") }]);
  });
});

describe("a failed CI run", () => {
  const stamped = (lines: string[]) =>
    `\ufeff${lines.map((line) => `2026-03-02T22:00:00.1234567Z ${line}\r\n`).join("")}`;

  test("becomes one task with the failing part of its log, which is fetched without the token", async () => {
    const { run, commit } = await opened();
    const noise = Array.from({ length: 5000 }, (_, index) => `added package ${index}`);
    const log = stamped([...noise, "\x1b[31mFAIL\x1b[0m cart.test.js", "##[error]Exit code 1.", "Cleaning up"]);
    const failed = { commit, branch: BRANCH, conclusion: "failure", log };
    run.github.workflowRuns.push(
      failed,
      failed,
      { ...failed, workflow: 2, conclusion: "success" },
      { ...failed, workflow: 3, conclusion: null },
      { ...failed, workflow: 4, conclusion: "cancelled" },
      { ...failed, workflow: 5, from: "open/library" },
      { ...failed, workflow: 6, commit: run.base },
    );
    await awaitTasks(run, 1);
    const [{ id, title, body }] = run.followUps;
    expect(title).toBe(`CI failed on ${commit.slice(0, 7)}: Workflow 1`);
    expect(body).toContain("\nFAIL cart.test.js\n##[error]Exit code 1.\n");
    expect(body).not.toMatch(/2026-03|Cleaning up|package 2500/);

    const fix = await run.publish(id);
    await run.looked();
    expect(run.pull.comments).toMatchObject([{ body: expect.stringContaining(`Addressed in ${fix}`) }]);
    expect(run.followUps).toHaveLength(1);
  });

  test("whose log is gone still becomes a task", async () => {
    const { run, commit } = await opened();
    run.github.workflowRuns.push({ commit, branch: BRANCH, conclusion: "timed_out" });
    await awaitTasks(run, 1);
    expect(run.followUps[0].body).toContain("could not be read");
  });
});

test("a pull request has only so many rounds, also over several runs, and says so once", async () => {
  const { run, commit } = await opened({ rounds: 2 });
  const fail = (at: string) =>
    run.github.workflowRuns.push({ commit: at, branch: BRANCH, conclusion: "failure", log: "" });
  fail(commit);
  for (const round of [1, 2]) {
    await awaitTasks(run, round);
    fail(await run.land(`pr-1-${round}`));
  }
  await until(() => expect(run.problems).toContain("has had its 2 rounds"));
  expect(run.followUps).toHaveLength(2);
  await run.end();
  expect(run.problems).toContain("has had its 2 rounds");

  await run.start({ rounds: 2 });
  await run.looked();
  expect(run.followUps).toEqual([]);
  expect(run.pull.comments.filter(({ body }) => body.includes("its 2 rounds"))).toHaveLength(1);
  await run.end();

  await run.start({ rounds: 3 });
  await awaitTasks(run, 1);
});
