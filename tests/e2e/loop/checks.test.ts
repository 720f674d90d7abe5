import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { branchFiles, lastRun, loopProject } from "../../support/loop.js";

describe("checks", () => {
  let project;
  let up;
  let run;
  const ran = (id) =>
    run
      .of("check.finished", id)
      .filter(({ phase }) => phase === "iteration")
      .map(({ name }) => name);

  beforeAll(async () => {
    project = await loopProject(
      {
        php: "echo 1 >a.php; finish",
        docs: "echo 1 >a.md; finish",
        ignoresRed: "echo 1 >a.css; finish",
        mendsRed: "echo 1 >a.js; touch mended; finish",
        breaksIt: "echo $n >b.js; if ((n == 1)); then rm mended; else touch mended; fi; finish",
        hangs: "echo $n >a.sql; finish",
        weakens: `git rm -q tests/b.test.mjs; sed -i 's/^test(/test.skip(/' tests/a.test.mjs; echo '# ok' >>check.sh; finish`,
        strays: `echo 1 >strays.txt; setsid nohup sleep 1001 & (sleep 1002 &); finish`,
        silent: "if ((n == 1)); then echo 1 >silent.txt; sleep 1003; fi; finish",
        chatty: "if ((n == 1)); then echo 1 >chatty.txt; while sleep 0.5; do echo busy; done; fi; finish",
        spies: `{ cat /var/lib/sandbox/summary.json; kill -0 $PPID; } >spies.txt 2>&1; id -u >>spies.txt; grep CapEff /proc/self/status >>spies.txt; finish`,
      },
      {
        files: {
          "check.sh": "#!/bin/sh\ndate +%N >report.txt\n",
          "tests/a.test.mjs": "test('a', () => {});\n",
          "tests/b.test.mjs": "test('b', () => {});\n",
        },
        config: {
          checks: [
            { name: "php", run: "./check.sh", when: ["**/*.php"] },
            { name: "js", run: "test -e mended", when: ["*.js"] },
            { name: "css", run: "echo never green; false", when: ["*.css"] },
            { name: "sql", run: "cat; ! grep -qs 1 a.sql || sleep 1000", when: ["*.sql"], timeout: "3s" },
          ],
          limits: { idle: "4s", iterationTime: "8s" },
        },
      },
    );
    up = await project.sandbox(["up"]);
    run = await lastRun(project);
  });
  afterAll(() => project?.remove());

  test("only those that cover a change are waited for, and all run at the start and the end", () => {
    expect(ran("php"), up.output).toEqual(["php"]);
    for (const phase of ["baseline", "final"]) {
      expect(run.of("check.finished").filter((event) => event.phase === phase)).toHaveLength(4);
    }
  });

  test("a task that no check covered is reported as unchecked", () => {
    expect(["php", "docs", "ignoresRed"].map((id) => run.task(id).unchecked)).toEqual([false, true, true]);
    expect(up.output).toContain("unchecked");
  });

  test("one that was red before gates nothing until it first passes", () => {
    expect(run.results("ignoresRed")).toEqual(["done"]);
    expect(run.results("breaksIt")).toEqual(["failed", "done"]);
  });

  test("one that is still red at the end is shown first, and keeps the run from being done", () => {
    expect(up.output.indexOf("never green")).toBeLessThan(up.output.indexOf("Task php"));
    expect(run.tasks.every(({ status }) => status === "done")).toBe(true);
    expect([up.code, run.stopReason]).toEqual([3, "blocked"]);
    expect(run.why).toContain("css");
  });

  test("one that hangs meets its time-out, and one that reads finds stdin closed", () => {
    expect(run.results("hangs")).toEqual(["failed", "done"]);
    expect(run.prompts("hangs")[1]).toContain("did not end within 3 s");
  });

  test("what they write is not committed", async () => {
    expect(await branchFiles(project)).not.toContain("report.txt");
    expect(up.output).toMatch(/checks change files .*report\.txt/);
  });

  test("deleted and skipped tests, and an edit to a check's script, are flagged", () => {
    expect(run.task("weakens").flags).toEqual([
      "changed the protected file check.sh",
      "skipped a test in tests/a.test.mjs",
      "deleted the test file tests/b.test.mjs",
    ]);
    expect(run.task("php").flags).toEqual([]);
  });

  test("what an agent leaves running neither holds the loop up nor outlives it", async () => {
    expect(run.results("strays")).toEqual(["done"]);
    const { stdout } = await project.sandbox(["exec", "--", "ps", "-eo", "args"]);
    expect(stdout).toContain("ps -eo");
    expect(stdout).not.toContain("sleep 100");
  });

  test.each([
    ["silent", "limits.idle"],
    ["chatty", "limits.iterationTime"],
  ])("the %s agent is ended with a named cause, its work is kept, and the run goes on", (id, cause) => {
    expect(run.of("iteration.finished", id)).toMatchObject([
      { result: "failed", reason: expect.stringContaining(cause) },
      { result: "done" },
    ]);
  });

  test("the agent has no capability, and can neither read the journal nor signal the runner", async () => {
    expect(await project.git("show", "sandbox/main:spies.txt")).toMatch(
      /Permission denied\n.*Operation not permitted\n1000\nCapEff:\s+0+$/,
    );
  });
});

// It has a sandbox of its own, because on a busy machine the short limits above would end it before its memory does.
test("the hog agent is ended with a named cause, its work is kept, and the run goes on", async () => {
  const hog = "exec node -e 'for (const a = [];;) a.push(Buffer.alloc(1e7, 1))'";
  const project = await loopProject(
    { hog: `echo $n >hog-$n.txt; if ((n == 1)); then ${hog}; fi; finish` },
    { config: { resources: { memory: "512m" } } },
  );
  onTestFinished(() => project.remove());
  const { output } = await project.sandbox(["up"]);
  expect((await lastRun(project)).of("iteration.finished", "hog"), output).toMatchObject([
    { result: "failed", reason: expect.stringContaining("out of memory (raise resources.memory)") },
    { result: "done" },
  ]);
  expect(await branchFiles(project)).toEqual(expect.arrayContaining(["hog-1.txt", "hog-2.txt"]));
  // This project has no checks.
  expect(output).toMatch(/^\d commits on sandbox\/main$/m);
});

test("commits that a run left failing still have to pass in the next", async () => {
  const project = await loopProject(
    { a: "if ((n < 3)); then echo $n >broken; else rm broken; echo 1 >a.txt; fi; finish" },
    { config: { checks: ["test ! -e broken"] } },
  );
  onTestFinished(() => project.remove());
  for (const round of [1, 2]) {
    const { code, output } = await project.sandbox(["up", "--max-iterations", "1"]);
    expect([code, (await project.status()).run.tasks[0].attempts], output).toEqual([3, round]);
    expect(await branchFiles(project, "refs/sandbox/main/head")).toContain("broken");
    expect(await project.git("log", "--branches", "--format=%s")).toBe("Start");
  }
  expect((await project.sandbox(["up"])).code).toBe(0);
  expect(await branchFiles(project)).toContain("a.txt");
});
