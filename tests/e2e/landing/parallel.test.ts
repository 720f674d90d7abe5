import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { probe } from "../../support/engines/under-test.js";
import { branchFiles, lastRun, loopProject, prd } from "../../support/loop.js";

// The workers share no file, so a script that has to lose a race waits for the others by a file that the test sends.
const AWAIT_GO = "until [[ -e ~/go ]]; do sleep 0.1; done";
const twoCommits = (id) => `echo 1 >${id}-1.txt; save '${id} one'; echo 2 >${id}-2.txt; save '${id} two'`;

const until = (project, holds) =>
  vi.waitUntil(
    async () => holds(JSON.parse((await project.sandbox(["status", "--json"])).stdout || "{}").run ?? { tasks: [] }),
    {
      timeout: 240_000,
      interval: 1_500,
    },
  );

/** `touch` lets a member go on, and `landing` waits until that many tasks are in the queue. */
const pacing = (project) => ({
  touch: (...where) => project.sandbox(["exec", ...where, "--", "touch", "/home/agent/go"]),
  landing: (count) =>
    until(project, ({ workers = [] }) => workers.filter(({ isLanding }) => isLanding).length === count),
});

const scripts = {
  first: `echo first >shared.txt; printf 'first\\0' >logo.bin; echo 1 >api.txt; ${twoCommits("first")}; mark first; echo 'first note' >>feedback.md; finish`,
  conflicts: `
    if ((n == 1)); then ${AWAIT_GO}; echo second >shared.txt; printf 'second\\0' >logo.bin
    else grep -q '^<<<<<<<' shared.txt && printf 'first\\nsecond\\n' >shared.txt; fi
    mark conflicts; echo 'second note' >>feedback.md; finish`,
  combines: `if ((n == 1)); then ${AWAIT_GO}; echo 0 >client.txt; else cp api.txt client.txt; fi; finish`,
  follows: `test -e first-2.txt || exit 1; if ((n == 1)); then echo 1 >follows-1.txt; save 'follows one'; else echo 2 >follows-2.txt; save 'follows two'; finish; fi`,
};

describe("several workers", () => {
  let project;
  let up;
  let run;
  const finished = (id) => run.of("iteration.finished").filter(({ task }) => task === id);
  const prompts = (id) =>
    run
      .of("agent.started")
      .filter(({ prompt }) => prompt.includes(`## ${id}:`))
      .map(({ prompt }) => prompt);

  beforeAll(async () => {
    project = await loopProject(scripts, {
      files: {
        "prd.json": prd(Object.keys(scripts), { follows: { dependsOn: ["first"] } }),
        "shared.txt": "start\n",
        "api.txt": "0\n",
      },
      config: { checks: [{ name: "fits", run: "test ! -e client.txt || cmp api.txt client.txt" }] },
    });
    const running = project.start(["up", "--parallel", "3"]);
    await until(project, ({ tasks }) => tasks.some(({ id, status }) => id === "follows" && status === "done"));
    for (const worker of ["1", "2", "3"])
      await project.sandbox(["exec", "--worker", worker, "--", "touch", "/home/agent/go"]);
    up = await running.exited;
    run = await lastRun(project);
  });
  afterAll(() => project?.remove());

  test("a task starts once what it depends on has landed, while others are still at work", () => {
    expect([up.code, run.stopReason], up.output).toEqual([0, "done"]);
    const started = run.of("iteration.started").find(({ task }) => task === "follows");
    expect(started.seq).toBeGreaterThan(finished("first")[0].seq);
    expect(started.seq).toBeLessThan(finished("conflicts")[0].seq);
  });

  test.each([
    ["conflicts", "shared.txt"],
    ["combines", "api.txt client.txt differ"],
  ])("%s: a lost race goes back to the same worker with its evidence, and spends no attempt", (id, evidence) => {
    const [lost, won] = finished(id);
    expect([lost.lostRace, won.result, won.worker]).toEqual([true, "done", lost.worker]);
    expect(prompts(id)[1].split("What held the last iteration back")[1]).toContain(evidence);
    expect(run.task(id).attempts).toBe(0);
  });

  test("the history is one line, with each task's commits together", async () => {
    expect(await project.git("log", "--merges", "--format=%s", "sandbox/main")).toBe("");
    const subjects = await project.git("log", "--reverse", "--format=%s", "sandbox/main");
    expect(subjects).toContain("first one\nfirst two\n");
    expect(subjects).toContain("follows one\nfollows two\n");
    expect(await project.git("show", "sandbox/main:shared.txt")).toBe("first\nsecond");
  });

  test("a binary file that conflicts is named, and the agent finds its own version", async () => {
    expect(prompts("conflicts")[1].split("Conflicts to resolve first")[1]).toMatch(/is binary.*logo\.bin/s);
    expect(await project.git("show", "sandbox/main:logo.bin")).toBe("second\0");
  });

  test("logs and shell choose one worker", async () => {
    const [{ worker }] = finished("combines");
    const { stdout } = await project.sandbox(["logs", "--worker", `${worker}`]);
    expect([/Iteration \d+ · combines/.test(stdout), /Iteration \d+ · conflicts/.test(stdout)]).toEqual([true, false]);
    const input = "ls ~/tries-*\n";
    const tried = (await project.sandbox(["shell", "--worker", `${worker}`], { input })).stdout;
    expect([tried.includes("combines"), tried.includes("conflicts")]).toEqual([true, false]);
  });

  test("the backlog and the notes have what every worker wrote", async () => {
    const { userStories } = JSON.parse(await project.git("show", "sandbox/main:prd.json"));
    expect(userStories.map(({ passes }) => passes)).toEqual([true, true, true, true]);
    expect(await project.read(".git/sandbox/main/feedback.md")).toMatch(/first note.*second note/s);
  });
});

test("tasks that wait are checked together, a red group is split, and a killed worker's task lands once", async () => {
  const project = await loopProject(
    {
      opens: "echo 1 >opens.txt; finish",
      good: `${AWAIT_GO}; echo 1 >good.txt; finish`,
      bad: `${AWAIT_GO}; if ((n == 1)); then echo 1 >broken; else rm broken; echo 1 >bad.txt; fi; finish`,
      killed: `echo $n >killed-$n.txt; touch ~/begun; if ((n == 1)); then sleep 1000; fi; finish`,
    },
    {
      config: {
        parallel: 4,
        checks: [`if [[ -e opens.txt && ! -e good.txt && ! -e broken ]]; then ${AWAIT_GO}; fi; test ! -e broken`],
      },
    },
  );
  onTestFinished(() => project.remove());
  const { touch, landing } = pacing(project);
  const first = project.start(["up"]);
  await landing(1);
  await Promise.all([touch("--worker", "2"), touch("--worker", "3")]);
  await landing(3);
  await probe.kill(probe.partsOf(project).agent.replace(/agent$/, "worker-4"));
  await touch("--checker");

  const { code, output } = await first.exited;
  const run = await lastRun(project);
  expect([code, run.why], output).toEqual([1, expect.stringContaining("worker 4 stopped")]);
  expect(run.of("landing.split").map(({ tasks }) => tasks.sort())).toEqual([["bad", "good"]]);
  expect(run.tasks.map(({ status, attempts }) => `${status} ${attempts}`)).toEqual([
    "done 0",
    "done 0",
    "done 1",
    "open 0",
  ]);

  const second = await project.sandbox(["up"]);
  expect(second.code, second.output).toBe(0);
  expect((await lastRun(project)).of("iteration.finished")).toMatchObject([
    { task: "killed", worker: 4, result: "done" },
  ]);
  expect(await branchFiles(project)).toEqual(
    expect.arrayContaining(["killed-1.txt", "killed-2.txt", "good.txt", "bad.txt"]),
  );
});

test("in a group, a check counts only for the tasks that it covers, and the report names what has not landed", async () => {
  const project = await loopProject(
    {
      opens: "echo 1 >opens.js; finish",
      code: `${AWAIT_GO}; echo 1 >code.js; finish`,
      prose: `${AWAIT_GO}; echo 1 >prose.md; finish`,
      unfinished: `${AWAIT_GO}; echo 1 >unfinished.js; save Begin`,
    },
    {
      config: {
        parallel: 4,
        limits: { iterations: 4 },
        checks: [{ name: "test", run: `if [[ -e opens.js ]]; then ${AWAIT_GO}; fi`, when: ["*.js"] }],
      },
    },
  );
  onTestFinished(() => project.remove());
  const { touch, landing } = pacing(project);
  const up = project.start(["up"]);
  await landing(1);
  await Promise.all(["2", "3", "4"].map((worker) => touch("--worker", worker)));
  await landing(3);
  await touch("--checker");
  const { output } = await up.exited;

  const run = await lastRun(project);
  expect(run.of("landing.started").at(-1).tasks.sort(), output).toEqual(["code", "prose"]);
  expect([run.task("code").unchecked, run.task("prose").unchecked]).toEqual([false, true]);
  expect((await project.json("report", "main")).unlanded).toEqual(["refs/sandbox/main/rescue/worker-4"]);
  expect(output).toContain("not landed yet: refs/sandbox/main/rescue/worker-4");
});
