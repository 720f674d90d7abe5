import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { projectApi } from "../../../src/backlog/trackers/gitlab/api.js";
import { openMergeRequests } from "../../../src/backlog/trackers/gitlab/merge-requests.js";
import { escapeGitLabTriggers } from "../../../src/backlog/trackers/gitlab/text.js";
import { openPull, withReport } from "../../../src/backlog/trackers/pull-requests.js";
import { siteOf } from "../../../src/backlog/trackers/registry.js";
import { issuesIn } from "../../support/trackers/issues.js";
import { PLACES } from "../../support/trackers/local.js";
import { trackerAt } from "./setup.js";

const { state, route, given } = await trackerAt(PLACES.GitLab);
const site = siteOf(PLACES.GitLab);

test("the stand-in's bodies have Gitbeaker's types", async () => {
  const options = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const file = assetPath("tests/support/trackers/gitlab-shapes.ts");
  const { stdout, exitCode } = await execa(assetPath("node_modules/.bin/tsc"), [...options, file], { reject: false });
  expect([stdout, exitCode]).toEqual(["", 0]);
});

test("a quick action that would be run is not, in a comment or in a merge request", async () => {
  const client = await given([{}]);
  const [api, requests] = [projectApi(site, route), openMergeRequests(site, route)];
  onTestFinished(() => Promise.all([api.connection.close(), requests.dispose()]));
  const text = "Done.\r\n/merge\n```\n/close\n```";
  await client.comment("1", text);
  await requests.open({ branch: "a", base: "main", title: "Work", body: requests.escape(text) });
  expect(state.quickActions).toEqual([]);
  await api.notes.create(api.project, 1, text);
  expect(state.quickActions).toEqual(["/merge", "/close"]);
});

test.each(["Implements #3", "closing issues #1, #2", "Fixing: group/sub/name#4", "Resolves SHOP-1", "closes issue #5"])(
  "%j closes nothing",
  (text) => {
    const closing = /\b(clos(e[sd]?|ing)|fix(e[sd]|ing)?|resolv(e[sd]?|ing)|implement(s|ed|ing)?):? /i;
    expect(text).toMatch(closing);
    expect(escapeGitLabTriggers(text)).not.toMatch(closing);
  },
);

test("a merge request is opened once as a draft, stays one, and is not taken for a fork's", async () => {
  await given([{ pull: { head: "sandbox/a", base: "main", isFork: true } }]);
  const requests = openMergeRequests(site, route);
  onTestFinished(() => requests.dispose());
  state.faults = [{ match: "POST", times: 1, status: 502, after: true }];
  const base = await requests.defaultBranch();
  const opened = await openPull(requests, { branch: "sandbox/a", base, title: "Work", body: withReport("", "One") });
  expect(opened).toMatchObject({
    number: 2,
    draft: true,
    base: "main",
    url: expect.stringMatching(/merge_requests\/2$/),
  });
  await requests.update(opened, { title: "Mine", body: withReport(`Above\n${opened.body}`, "Two") });
  expect(issuesIn(state).slice(1)).toMatchObject([
    { title: "Draft: Mine", body: expect.stringMatching(/^Above\n.*\nTwo\n.*$/), pull: { base: "main" } },
  ]);
});

test("starred labels give the priority, and a system note is not a comment", async () => {
  const comments = [
    { user: "writer", body: "changed title from **Foreign** to **Task**", system: true },
    { user: "writer", body: "Agreed" },
  ];
  const tasks = await (
    await given([{ labels: ["afk", "second", "P0"], comments }, { labels: ["afk", "first"] }, {}])
  ).list();
  expect(tasks.map(({ priority }) => priority)).toEqual([1, 0, undefined]);
  expect(tasks[0].body).toMatch(/P0\s+Comment by writer:\nAgreed$/);
});

test("an issue is filed under the label as the project spells it", async () => {
  await (await given([{ labels: ["AFK"] }])).create({ title: "New", body: "" });
  expect(issuesIn(state)[1].labels).toEqual(["AFK"]);
});
