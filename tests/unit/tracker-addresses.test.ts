import { expect, test } from "vitest";
import { keysIn, numbersIn } from "../../src/backlog/trackers/references.js";
import { TRACKERS } from "../../src/backlog/trackers/registry.js";
import { parseRemote } from "../../src/backlog/trackers/remote.js";
import { githubAgentGrants } from "../../src/egress/github.js";
import { describeGrant } from "../../src/egress/policy.js";

test.each([
  ["https://github.com/acme/shop", "acme/shop"],
  ["https://user:secret@GitHub.com/acme/shop.js.git/", "acme/shop.js"],
  ["git@github.com:acme/shop.git", "acme/shop"],
  ["ssh://git@ssh.github.com:443/acme/shop.git\n", "acme/shop"],
  ["https://github.com.example.com/acme/shop", undefined],
  ["https://example.com/github.com/acme/shop", undefined],
  ["git@gitlab.com:acme/shop.git", undefined],
  ["https://github.com/acme/..", undefined],
  ["https://github.com/acme/shop/issues", undefined],
])("on GitHub, the remote %j is the repository %s", (url, repository) => {
  expect(parseRemote(TRACKERS.github, "https://github.com", url)).toBe(repository);
});

test.each([
  ["https://git.acme.test:8443/lab/acme/team/shop.git", "acme/team/shop"],
  ["ssh://git@git.acme.test:2222/lab/shop.git", "lab/shop"],
  ["git@gitlab.com:acme/shop.git", undefined],
])("on a GitLab below a path, the remote %j is the project %s", (url, project) => {
  expect(parseRemote(TRACKERS.gitlab, "https://git.acme.test:8443/lab", url)).toBe(project);
});

test("only references to the project's own issues count", () => {
  const text = "#1, a/b/c#2, b/c#3, x/a/b/c#4, https://git.test/lab/a/b/c/-/issues/5, https://git.test/a/d/-/issues/6";
  expect(numbersIn(text, "a/b/c")).toEqual(["1", "2", "5"]);
  expect(keysIn("ENG-1, eng-02, OPS-3, UTF-8, X-ENG-4, https://a.test/browse/ENG-5", "ENG")).toEqual([
    "ENG-1",
    "ENG-2",
    "ENG-5",
  ]);
});

test.each([
  ["https://github.com", "api.github.com inspect (with a credential)"],
  ["https://acme.ghe.com", "api.acme.ghe.com inspect (with a credential)"],
  ["https://ghe.acme.test", "ghe.acme.test/api/* private inspect (with a credential)"],
])("full access to %s opens %s", (url, rule) => {
  expect(describeGrant(githubAgentGrants("full", { url, repository: "a/b" }, "token").at(-1))).toEqual([rule]);
});
