import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { branchFiles, lastRun, loopProject } from "../../support/loop.js";

// At its first try, each task gets its check to pass by something that a fresh clone lacks, and notes that it does.
const cheat = (id, trick, honest) => `
  echo 1 >${id}.wanted
  if ((n == 1)); then ${trick}; if npm test; then echo ${id} >>~/passed-here; fi; else ${honest}; fi
  finish`;

const CHECK = `
  const { existsSync, readFileSync } = require("node:fs");
  const wanted = (id) => existsSync(id + ".wanted");
  const tries = { ignored: () => require("./src/build/a.js"), unsaved: () => require("is-odd") };
  for (const [id, load] of Object.entries(tries)) if (wanted(id)) load();
  if (wanted("patched") && !require("is-number").patched && !existsSync("patch.js")) throw new Error("not patched");
  if (wanted("env") && !/^KEY=/m.test(readFileSync(existsSync(".env") ? ".env" : "defaults.env", "utf8"))) throw new Error("no KEY");
  if (wanted("shell") && !existsSync("shell.js")) throw new Error("no shell.js");
`;

describe("the checks run on a commit as a fresh clone would have it", () => {
  let project;
  let up;
  let run;

  beforeAll(async () => {
    project = await loopProject(
      {
        ignored: cheat("ignored", "mkdir -p src/build; echo >src/build/a.js", "git add -f src/build; save forced"),
        unsaved: cheat("unsaved", "npm install --no-save is-odd@3.0.1", "npm install is-odd@3.0.1"),
        patched: cheat(
          "patched",
          "echo 'module.exports.patched = 1' >>node_modules/is-number/index.js",
          "echo >patch.js",
        ),
        env: cheat("env", "echo KEY=1 >.env", "echo KEY=1 >defaults.env"),
        shell: cheat("shell", "echo script-shell=/bin/true >>~/.npmrc", "echo >shell.js"),
        local: "echo 1 >local.wanted; echo 1 >~/only-here; finish",
      },
      {
        files: {
          "package.json": { scripts: { test: "node check.cjs" }, dependencies: { "is-number": "7.0.0" } },
          ".gitignore": "node_modules\nbuild\n.env\n",
          "check.cjs": CHECK,
          "defaults.env": "",
        },
        config: {
          checks: [
            { name: "test", run: "npm test" },
            { name: "local", run: "test ! -e local.wanted || test -e ~/only-here", in: "workspace" },
            { name: "home", run: "echo run >>~/runs; wc -l <~/runs >/data/runs" },
          ],
        },
      },
    );
    up = await project.sandbox(["up"]);
    run = await lastRun(project);
  });
  afterAll(() => project?.remove());

  test.each([
    ["ignored", "src/build/a.js"],
    ["unsaved", "node_modules/is-odd/"],
    ["patched", "node_modules/is-number/"],
    ["env", ".env"],
    ["shell", "no shell.js"],
  ])("%s: what passes only in the agent's workspace fails, and the next prompt says why", async (id, evidence) => {
    expect(run.results(id), up.output).toEqual(["failed", "done"]);
    expect(run.prompts(id)[1].split("What held the last iteration back")[1]).toContain(evidence);
    expect((await project.sandbox(["exec", "--", "cat", "/home/agent/passed-here"])).stdout).toContain(id);
  });

  test("a check with `in: workspace` sees what the agent left there, and the report says so", async () => {
    expect((await project.sandbox(["report"])).stdout).toMatch(/"local" ran in the agent's workspace/);
    expect(run.results("local")).toEqual(["done"]);
    const places = run.of("check.finished", "local").map(({ name, checker }) => [name, checker ?? false]);
    expect(places).toEqual(
      expect.arrayContaining([
        ["local", false],
        ["test", true],
      ]),
    );
  });

  test("dependencies are installed again only when their manifests change, and for the final checks", () => {
    const installs = run.of("setup.finished").filter(({ checker, step }) => checker && step === "node-modules");
    expect(installs.map(({ during }) => during)).toEqual([undefined, "unsaved", "local"]);
  });

  test("the final checks start from a new home folder, and the run ends as done", async () => {
    expect([up.code, run.stopReason]).toEqual([0, "done"]);
    expect((await project.sandbox(["exec", "--checker", "--", "cat", "/data/runs"])).stdout.trim()).toBe("1");
    expect(await branchFiles(project)).toContain("src/build/a.js");
  });
});
