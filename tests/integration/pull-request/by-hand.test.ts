import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { saveMergeInputs } from "../../../src/controller/store/merge-inputs.js";
import { pr, report } from "../../../src/index.js";
import { reportMarkdown } from "../../../src/report/forms/markdown.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { Night } from "../../support/night.js";
import { projectWith, USER_FILE } from "../config/planning.js";

/** A project with a fetched night, whose remote of this name is the stand-in for GitHub. No engine answers. */
async function afterNight(remote: string, work: (night: Night) => Night, files = {}) {
  const github = await startLocalGitHub();
  onTestFinished(() => github.stop());
  const project = await projectWith({
    [USER_FILE]: "network: { ca: ca.pem }\n",
    "../home/.config/sandbox/ca.pem": github.ca,
    ...files,
  });
  const url = `https://github.com/${REPOSITORY}.git`;
  await project.git("init", "--quiet", "--bare", "../remote.git");
  await project.git("remote", "add", remote, url);
  await project.git("config", `url.${project.root}/remote.git.insteadOf`, url);
  await work(new Night(project)).end().keep();
  const [base, good] = (await project.git("rev-parse", "main", "sandbox/main")).split("\n");
  await saveMergeInputs(join(project.path, ".git/sandbox/main"), { base, good, flagged: [] });

  const noEngine = `unix://${project.root}/no.sock`;
  const env = { ...project.env, GH_TOKEN: github.state.token, HTTPS_PROXY: github.uri, DOCKER_HOST: noEngine };
  return { project, github, options: { cwd: project.path, env } };
}

test("pr asks about a workflow that only a commit in between has, since the push would publish it", async () => {
  const path = ".github/workflows/leak.yml";
  const { options } = await afterNight("origin", (night) =>
    night
      .run({ A: "Add it", B: "Take it back" })
      .work("A", { files: { [path]: "on: push\n" } })
      .work("B", { files: { [path]: null, "b.txt": "b\n" } }),
  );
  const shown = [];
  const approve = async (flagged) => shown.push(...flagged) === 0;
  await expect(pr({ ...options, approve })).rejects.toThrow("nothing was pushed");
  expect(shown).toMatchObject([{ path, what: expect.stringContaining("a later commit takes that back") }]);
});

test("pr takes its remote and its base from sandbox.yaml", async () => {
  const files = { "sandbox.yaml": "pr: { remote: team, base: develop }\n" };
  const { project, github, options } = await afterNight("team", (night) => night.run({ A: "Add it" }).work("A"), files);
  await project.git("remote", "add", "origin", "https://github.com/someone/fork.git");
  const { commit } = await pr(options);
  expect(await project.git("-C", "../remote.git", "rev-parse", "sandbox/main")).toBe(commit);
  expect(github.state.repositories[REPOSITORY].issues.at(-1).pull).toMatchObject({ base: "develop" });
});

test("the report names the runner's pull request, and offers pr only while that lacks some of the work", async () => {
  const project = await projectWith();
  const url = `https://github.com/${REPOSITORY}/pull/1`;
  const night = new Night(project).run({ A: "Add a cart", B: "Lint in CI" }).work("A");
  const shown = async (problems: string[]) => {
    await night.event("pull.updated", { pull: { number: 1, url, commit: "«:1»", problems } }).keep();
    const env = { ...project.env, DOCKER_HOST: `unix://${project.root}/no.sock` };
    return reportMarkdown(await report({ cwd: project.path, env }));
  };
  const current = await shown([]);
  expect(current).toContain(`${REPOSITORY}/pull/1`);
  expect(current).not.toContain("sandbox pr");
  night.work("B");
  expect(await shown(["it is held back"])).toMatch(/it is held back.*update the pull request.*sandbox pr main/is);
});
