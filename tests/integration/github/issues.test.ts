import { afterAll, afterEach, describe, expect, test } from "vitest";
import { openTracker, type TrackerClient } from "../../../src/backlog/trackers/client.js";
import { issuesContent } from "../../../src/backlog/trackers/content.js";
import { TrackerUnauthorized, TrackerUnavailable } from "../../../src/backlog/trackers/failures.js";
import { reconcile } from "../../../src/run/backlog/reconcile.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { change } from "../../support/github/rest.js";
import { type Issue, initialState, REPOSITORY } from "../../support/github/state.js";
import { World } from "../../unit/loop/world.js";

const github = await startLocalGitHub();
const { state } = github;
const opened: TrackerClient[] = [];
afterEach(() => Promise.all(opened.splice(0).map((issues) => issues.dispose())));
afterAll(() => github.stop());

async function connect({ repository = REPOSITORY, labels = { include: ["afk"], exclude: ["hitl"] }, ...options } = {}) {
  const route = { token: state.token, proxy: { uri: github.uri }, ca: [github.ca] };
  opened.push(await openTracker({ from: "github", repository, labels }, { ...route, ...options }));
  return opened.at(-1);
}

function given(issues: Partial<Issue>[], options = {}) {
  Object.assign(state, initialState(state.token, issues));
  return connect(options);
}

const issue = (number: number) => state.repositories[REPOSITORY].issues[number - 1];
const ids = (tasks) => tasks.map(({ id }) => id);

describe("listing", () => {
  test("a done issue that a human closed and then reopened is open again, and one that awaits its merge is not", async () => {
    const issues = await given([{}, {}]);
    const world = new World(await issues.list());
    for (const id of ["1", "2"]) world.iterate(id, "done");
    change(issue(1), { reopened: true });
    world.add(reconcile(world.state, issuesContent(await issues.list(), { from: "github", close: "human" }), true));
    expect([...world.state.tasks.values()].map(({ status }) => status)).toEqual(["open", "done"]);
  });

  test("gives open issues with the label in any letter case, and no pull requests", async () => {
    const pull = { head: "a", base: "main" };
    const issues = [
      { labels: ["AFK"] },
      { labels: ["bug"] },
      { pull },
      { state: "closed" },
      { labels: ["afk", "HITL"] },
    ];
    expect(await (await given(issues)).list()).toMatchObject([
      { id: "1", title: "Task 1", status: "open", human: false },
      { id: "5", human: true },
    ]);
  });

  test("takes any of several labels, a label with a comma, or with none all issues", async () => {
    await given([{ labels: ["a"] }, { labels: ["b", "a"] }, { labels: ["b"] }, { labels: ["c, d"] }]);
    const listed = async (include) => ids(await (await connect({ labels: { include, exclude: [] } })).list());
    expect(await listed(["b", "a"])).toEqual(["1", "2", "3"]);
    expect(await listed(["c, d"])).toEqual(["4"]);
    expect(await listed([])).toEqual(["1", "2", "3", "4"]);
  });

  test.each([100, 130, 200])("reads all pages of %i issues, and sees one more", async (count) => {
    const issues = await given(Array(count).fill({}));
    expect(await issues.list()).toHaveLength(count);
    await issues.create({ title: "One more", body: "" });
    expect((await issues.list()).at(-1)).toMatchObject({ id: String(count + 1), title: "One more" });
  });

  test("fails where write access cannot be found out", async () => {
    const issues = await given([{}]);
    state.faults = [{ match: "/permission", times: 1, status: 403, body: '{"message": "Must have push access"}' }];
    await expect(issues.list()).rejects.toMatchObject({ detail: "Must have push access" });
  });

  test("reads dependencies on issues that are still open, priorities and Verify commands", async () => {
    const tasks = await (
      await given([
        {
          body: "Depends on #2, #3 and #99. See #4, and other/repo#4.\r\n\r\nVerify: `npm test`",
          labels: ["afk", "P1"],
        },
        { labels: [] },
        { state: "closed" },
        { body: `## Blocked by\n\n- #1\n- https://github.com/${REPOSITORY}/issues/2\n- other/repo#5\n\n## Notes\n#5` },
        {
          body: "## Blocked by\n\nNone - goes well with #1\n\n```\nblocked by #4\n```",
          labels: ["afk", "priority: low"],
        },
      ])
    ).list();
    expect(tasks).toMatchObject([
      { dependsOn: ["2"], verify: ["npm test"], priority: 1 },
      { dependsOn: ["1", "2"], verify: [], priority: 2 },
      { dependsOn: [], priority: 3 },
    ]);
  });

  test("a link to another repository's issue, or to one that the token cannot see, holds an issue back", async () => {
    const tasks = await (await given([{ blockedBy: [-1] }, { blockedBy: [-2] }])).list();
    expect(tasks.map(({ dependsOn }) => dependsOn)).toEqual([
      ["acme/secrets#1"],
      ["an issue that the token cannot read"],
    ]);
  });

  test("passes braces, backticks and shell syntax through whole", async () => {
    const body = "Show {{ name }}, $(date) and `pwd` to @writer <b>now</b>";
    expect((await (await given([{ body }])).list())[0].body).toContain(body);
  });

  test("spends nothing of the rate limit on a second reading, and sees a new comment", async () => {
    const issues = await given(Array(130).fill({ comments: [{ user: "writer", body: "First" }] }));
    const first = await issues.list();
    state.requests = [];
    expect(await issues.list()).toEqual(first);
    expect(state.requests.map(({ status }) => status)).toEqual([304, 304]);
    change(issue(7), { comments: [{ user: "writer", body: "Second" }] });
    expect((await issues.list())[6].body).toContain("Second");
  });

  test("keeps the last three of our own comments, and all of a maintainer's", async () => {
    const issues = await given([{ comments: [{ user: "writer", body: "Use the old API" }] }]);
    for (const count of [1, 2, 3, 4, 5]) await issues.comment("1", `Attempt ${count} for @writer`);
    const [{ body }] = await issues.list();
    expect(body.match(/old API|Attempt \d for @writer/g)).toEqual([
      "old API",
      ...[3, 4, 5].map((n) => `Attempt ${n} for @writer`),
    ]);
  });
});

describe("writing", () => {
  test("an agent's text mentions nobody, closes nothing, loads nothing and fits", async () => {
    const text = `@all &#64;all Fixes #2, closes: a/b#3, resolved #4 ![](x) <img src=x> <!-- ${"x".repeat(70_000)}`;
    await (await given([{}])).comment("1", text);
    const [, posted] = issue(1).comments[0].body.split("\n");
    expect(posted).not.toMatch(/@all|&#64|fixes|closes|resolved|!\[|<img|<!--/i);
    expect(text).toContain(posted.replaceAll("\u2060", ""));
  });

  test("an issue that we file brings no Verify command or dependency", async () => {
    const issues = await given([{}]);
    await issues.create({ title: "Check\nthis", body: "Verify: `npm run other`" });
    await issues.create({ title: "t".repeat(300), body: "It is blocked by #1" });
    expect((await issues.list()).slice(1)).toMatchObject([{ title: "Check this", verify: [] }, { dependsOn: [] }]);
  });
});

describe("failure", () => {
  test.each([
    ["a second page that fails", { match: "page=2", status: 500 }],
    ["a page that is not GitHub's", { status: 200, body: "<html>Sign in to the Wi-Fi</html>" }],
  ])("%s is an error after four tries, not a shorter list", async (_, fault) => {
    const issues = await given(Array(130).fill({}));
    state.faults = [{ ...fault, times: 10 }];
    await expect(issues.list()).rejects.toBeInstanceOf(TrackerUnavailable);
    expect(state.faults[0].times).toBe(6);
  });

  test("a wrong token fails at once, and is not shown", async () => {
    const error = await (await given([{}], { token: "wrong-token" })).list().catch((failure) => failure);
    expect(error).toBeInstanceOf(TrackerUnauthorized);
    expect(JSON.stringify({ ...error, message: error.message })).not.toContain("wrong-token");
    expect(state.requests).toHaveLength(1);
  });

  test("a repository that is not there is named", async () => {
    await expect((await given([], { repository: "acme/gone" })).list()).rejects.toThrow(/acme\/gone.*404/);
  });
});

test("the proxy's identity goes to the proxy", async () => {
  await (await given([], { proxy: { uri: github.uri, token: "Bearer runner" } })).list();
  expect(github.tunnels.at(-1).identity).toBe("Bearer runner");
});
