import { expect, onTestFinished, test } from "vitest";
import { openTracker } from "../../../src/backlog/trackers/client.js";
import { explain } from "../../../src/base/errors.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { type Fault, REPOSITORY } from "../../support/github/state.js";

async function outcomeWith(...faults: Fault[]) {
  const github = await startLocalGitHub();
  const { state, uri, ca } = github;
  const labels = { include: [], exclude: [] };
  const issues = await openTracker(
    { from: "github", repository: REPOSITORY, labels },
    { token: state.token, proxy: { uri }, ca: [ca] },
  );
  onTestFinished(() => issues.dispose().then(github.stop));
  state.faults = faults;
  const outcome = await issues.requireWriteAccess().then(() => "may write", explain);
  expect(state.repositories[REPOSITORY].issues).toEqual([]);
  return outcome;
}

const role = (permissions: object) => ({ match: "GET", times: 1, status: 200, body: JSON.stringify({ permissions }) });

test("a token that may write passes, also an app's, and no issue is filed", async () => {
  expect(await outcomeWith(role({ pull: true, push: true }))).toBe("may write");
  expect(await outcomeWith(role({ pull: false, push: false }))).toBe("may write");
});

test("an account that can only read is refused", async () => {
  expect(await outcomeWith(role({ pull: true, push: false }))).toContain("Its account has no write access");
});

test("a read-only token of an account that may write is refused, in GitHub's words and with the remedy", async () => {
  const body = '{"message": "Resource not accessible by personal access token"}';
  const outcome = await outcomeWith(role({ pull: true, push: true }), { match: "POST", times: 1, status: 403, body });
  expect(outcome).toMatch(/cannot write to the issues of acme\/shop.*403: Resource not accessible.*Read and write/s);
});

test("an outage is not taken for a lack of access", async () => {
  expect(await outcomeWith({ match: "POST", times: 1, status: 502 })).toBe("may write");
});

test("issues that are switched off, as in a new fork, are not blamed on the token", async () => {
  const outcome = await outcomeWith({ match: "POST", times: 1, status: 410 });
  expect(outcome).toContain("Issues may be switched off");
  expect(outcome).not.toContain("token");
});
