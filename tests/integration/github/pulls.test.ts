import { expect, onTestFinished, test } from "vitest";
import { openPulls } from "../../../src/backlog/trackers/github/pulls.js";
import { openPull } from "../../../src/backlog/trackers/pull-requests.js";
import { explain } from "../../../src/base/errors.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";

async function openAfter(status: number, refusal: object) {
  const github = await startLocalGitHub();
  const { state, uri, ca } = github;
  const api = openPulls(
    { url: "https://github.com", repository: REPOSITORY },
    { token: state.token, proxy: { uri }, ca: [ca] },
  );
  onTestFinished(() => api.dispose().then(github.stop));
  state.faults = [{ match: "POST", times: 1, status, body: JSON.stringify(refusal) }];
  return openPull(api, { branch: "sandbox/a", base: "main", title: "Work", body: "Done" }).catch(explain);
}

const invalid = (error: object) => ({ message: "Validation Failed", errors: [{ resource: "PullRequest", ...error }] });

test("a pull request is a draft, except in a repository that has none", async () => {
  const message = "Draft pull requests are not supported in this repository.";
  expect(await openAfter(502, {})).toMatchObject({ number: 1, draft: true });
  expect(await openAfter(422, { message })).toMatchObject({ number: 1, draft: false });
  expect(await openAfter(422, invalid({ code: "custom", message }))).toMatchObject({ number: 1, draft: false });
});

test("an invalid one is refused with GitHub's cause, and the token is not blamed", async () => {
  const empty = await openAfter(422, invalid({ code: "custom", message: "No commits between main and sandbox/a" }));
  expect(empty).toContain("Validation Failed: No commits between main and sandbox/a");
  expect(empty).not.toContain("token");
  expect(await openAfter(422, invalid({ field: "base", code: "invalid" }))).toContain("Failed: base invalid");
});

test("a token without the permission is told which one it lacks", async () => {
  const message = "Resource not accessible by personal access token";
  expect(await openAfter(403, { message })).toContain("write access to it and its pull requests");
});
