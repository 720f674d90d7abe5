import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { saveMergeInputs } from "../../../src/controller/store/merge-inputs.js";
import { pr } from "../../../src/index.js";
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
