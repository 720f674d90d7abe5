import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { branchFiles, lastRun, loopProject, prd } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { run } from "../cli/project.js";

const AWAIT_GO = "echo At the gate; until [[ -e ~/go ]]; do sleep 0.1; done";
/** Git still knows this file after a rename with a small change. */
const LARGE_BINARY = "line\0\n".repeat(200);

async function openGates(project: Project) {
  for (const worker of ["1", "2"]) await run(project, `exec --worker ${worker} -- touch /home/agent/go`);
}

// The cases follow one sandbox, in this order.
describe("with two workers, in a terminal", () => {
  let project: Project;
  let up: ReturnType<Project["terminal"]>;

  beforeAll(async () => {
    const scripts = {
      draws: "printf 'task\\0' >logo.bin; echo edited >>secrets.env; mv old.bin new.bin; echo task >>new.bin; finish",
      merges: `
        git switch -c side; echo $n >side.txt; save Side; git switch -
        echo $n >own.txt; save Own; git commit --allow-empty -m Empty; git merge side -m Merge; git branch -D side; finish`,
      rests: `
        case $n in
          1) mkdir build; echo >build/a.js; echo >rests.txt; save Begin; ${AWAIT_GO} ;;
          2) finish ;;
          3) git add --force build; save Forced; finish ;;
        esac`,
      "sandbox-sync": "git show HEAD:logo.bin | tr -d '\\0' >seen.txt; finish",
    };
    const rests = { dependsOn: ["draws", "merges"], verify: "test -e build/a.js" };
    project = await loopProject(scripts, {
      files: {
        "prd.json": prd(["draws", "merges", "rests"], { rests }),
        ".gitignore": "build\n",
        "logo.bin": "start\0",
        "old.bin": LARGE_BINARY,
        "secrets.env": "password\n",
      },
      config: { parallel: 2, checks: ["test -x agent.sh"] },
    });
    up = project.terminal(["up"]);
    await up.waitFor("At the gate");
  });
  afterAll(() => project?.remove());

  test("each worker has a live row", async () => {
    await up.waitFor(/worker \d +rests +working .*At the gate/);
    await up.waitFor(/worker \d +- +idle/);
  });

  test("an agent's merge commit and its empty one land in one line, and nothing is dropped", async () => {
    await run(project, "fetch");
    expect(await project.git("log", "--merges", "sandbox/main")).toBe("");
    expect(await project.git("log", "--reverse", "--format=%s", "sandbox/main")).toContain("Own\nEmpty\nMerge");
    expect(await branchFiles(project)).toEqual(expect.arrayContaining(["side.txt", "own.txt"]));
  });

  test("a rejection names the task that rests on it and has begun", async () => {
    const { stderr } = await run(project, "reject merges --why Again");
    expect(stderr).toContain("rests rests on merges and has begun");
    await up.waitFor(/merges is done.*merges is done/s);
  });

  test("where a conflict has no markers, the user's side stands, and the agent can read the other", async () => {
    project.write({ "logo.bin": "mine\0", "old.bin": `${LARGE_BINARY}mine` });
    await project.git("rm", "secrets.env");
    await project.git("commit", "--all", "--amend", "--no-edit");
    await up.waitFor("sandbox-sync is done");
    await openGates(project);
    const { code, output } = await up.exited;
    expect(code, output).toBe(0);

    const show = (path: string) => project.git("show", `sandbox/main:${path}`);
    expect([await show("logo.bin"), await show("seen.txt")]).toEqual(["mine\0", "task"]);
    expect(await show("new.bin")).toBe(`${LARGE_BINARY}mine`);
    expect(await project.git("log", "--patch", "sandbox/main")).not.toContain("password");
  });

  test("an ignored file is named though the worker has been set up since the agent made it", async () => {
    const prompts = (await lastRun(project)).of("agent.started").map(({ prompt }) => prompt);
    expect(prompts.at(-1).split("What held the last iteration back")[1]).toMatch(/ignored files:\nbuild\/a\.js/);
  });
});

test("a task that loses too many races is blocked, with no attempt spent and its work kept", async () => {
  const project = await loopProject(
    { wins: "echo wins >shared.txt; finish", loses: `${AWAIT_GO}; echo loses >shared.txt; finish` },
    { config: { parallel: 2, limits: { conflicts: 1 } } },
  );
  onTestFinished(() => project.remove());
  const up = project.start(["up"]);
  await up.waitFor("wins is done");
  await openGates(project);
  expect((await up.exited).code).toBe(3);

  const task = (await lastRun(project)).task("loses");
  expect(task).toMatchObject({ status: "blocked", attempts: 0, reason: expect.stringContaining("limits.conflicts") });
  expect(await project.git("show", `refs/sandbox/main/${task.rescue}:shared.txt`)).toBe("loses");
});

test("what an install has generated from an earlier commit neither blocks a task nor excuses one", async () => {
  const manifest = { scripts: { postinstall: "cp schema generated" }, dependencies: { "is-number": "7.0.0" } };
  const project = await loopProject(
    {
      fails: "echo bad >schema; echo $n >broken; finish",
      changes: "echo new >schema; echo $n >tries.txt; finish",
    },
    {
      files: { "package.json": manifest, schema: "old\n", ".gitignore": "node_modules\ngenerated\n" },
      config: { checks: ["cmp schema generated && test ! -e broken"], limits: { attempts: 2 } },
    },
  );
  onTestFinished(() => project.remove());
  await run(project, "up", 3);
  const last = await lastRun(project);
  expect([last.task("fails").status, last.of("check.broken")]).toEqual(["blocked", []]);
  expect(last.results("changes")).toEqual(["failed", "done"]);
});
