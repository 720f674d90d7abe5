import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { saveMergeInputs } from "../../../src/controller/store/merge-inputs.js";
import { pr, report } from "../../../src/index.js";
import { reportMarkdown } from "../../../src/report/forms/markdown.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { Night } from "../../support/night.js";
import { projectWith, USER_FILE } from "../config/planning.js";

test("pr asks about a workflow that only a commit in between has, since the push would publish it", async () => {
  const github = await startLocalGitHub();
  onTestFinished(() => github.stop());
  const project = await projectWith({
    [USER_FILE]: "network: { ca: ca.pem }\n",
    "../home/.config/sandbox/ca.pem": github.ca,
  });
  const url = `https://github.com/${REPOSITORY}.git`;
  await project.git("remote", "add", "origin", url);
  await project.git("config", `url.${project.root}/remote.git.insteadOf`, url);
  const path = ".github/workflows/leak.yml";
  await new Night(project)
    .run({ A: "Add it", B: "Take it back" })
    .work("A", { files: { [path]: "on: push\n" } })
    .work("B", { files: { [path]: null, "b.txt": "b\n" } })
    .end()
    .keep();
  const [base, good] = (await project.git("rev-parse", "main", "sandbox/main")).split("\n");
  await saveMergeInputs(join(project.path, ".git/sandbox/main"), { base, good, flagged: [] });

  const noEngine = `unix://${project.root}/no.sock`;
  const env = { ...project.env, GH_TOKEN: github.state.token, HTTPS_PROXY: github.uri, DOCKER_HOST: noEngine };
  const shown = [];
  const approve = async (flagged) => shown.push(...flagged) === 0;
  await expect(pr({ cwd: project.path, env, approve })).rejects.toThrow("nothing was pushed");
  expect(shown).toMatchObject([{ path, what: expect.stringContaining("a later commit takes that back") }]);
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
