import { expect, onTestFinished, test } from "vitest";
import { branchFiles, lastRun, loopProject } from "../../support/loop.js";

/** The word, but not "unchecked". */
const CHECKED = /\bchecked/;

async function create(...args: Parameters<typeof loopProject>) {
  const project = await loopProject(...args);
  onTestFinished(() => project.remove());
  return project;
}

/** The failing test lies in the middle of more output than is kept. */
const SUITE = `import assert from "node:assert";
import { existsSync } from "node:fs";
import { test } from "node:test";
for (let n = 0; n < 600; n++) {
  test("passes " + n, () => {});
  if (n === 300) test("rounds the VAT", () => assert.ok(existsSync("mended")));
}
`;

test("a red check stops a run on a terminal; elsewhere the run goes on, and nothing calls its work checked", async () => {
  const checks = [
    { name: "unit", run: "node --test suite.mjs" },
    { name: "guessed", run: "false", inferred: true },
    { name: "ci", run: 'test "$CI" = true' },
    { name: "flaky", run: "echo >>~/flips; (( $(wc -l <~/flips) % 2 == 0 )) || { echo heads; false; }" },
    { name: "remote", run: "test -e mended || { curl -fsS https://refused.test/; no-such-program; }" },
  ];
  const project = await create({ a: "echo 1 >a.txt; finish" }, { files: { "suite.mjs": SUITE }, config: { checks } });

  const stopped = await project.terminal(["up"]).exited;
  expect(stopped.code, stopped.output).toBe(1);
  let run = await lastRun(project);
  expect(run).toMatchObject({ stopReason: "error", why: expect.stringContaining('"unit", "remote" are red') });
  expect(run.of("agent.started")).toEqual([]);
  for (const text of [
    "rounds the VAT",
    "sandbox allow refused.test",
    "no-such-program is missing",
    "--on-red continue",
  ]) {
    expect(run.detail).toContain(text);
  }
  expect(stopped.output).toContain('the check "flaky" is flaky');

  const up = await project.sandbox(["up"]);
  expect(up.code, up.output).toBe(3);
  run = await lastRun(project);
  expect(up.output).toContain('the check "unit" is red before any change, so it gates nothing');
  expect(run.task("a")).toMatchObject({ status: "done", unchecked: true, failedChecks: ["unit", "remote"] });
  expect(run.checks.dropped).toEqual(["guessed"]);
  expect(run.prompts("a")[0]).toMatch(/- unit: .* \(it fails without your work too\)/);
  expect(run.prompts("a")[0]).not.toContain("guessed");
  const [status, report, fetch] = await Promise.all(["status", "report", "fetch"].map((one) => project.sandbox([one])));
  for (const { output } of [up, status, report, fetch]) expect(output).not.toMatch(CHECKED);
  for (const { output } of [up, status, report]) expect(output).toContain('the check "flaky" is flaky');

  const asked = project.terminal(["merge", "--no-verify"]);
  await asked.waitFor(/Look before you merge.*a check failed on a.*Merge\?/s);
  asked.type("\r");
  expect((await asked.exited).code).toBe(1);
  expect((await project.sandbox(["merge", "--if-ready"])).code).toBe(1);
  expect(await project.git("log", "--format=%s")).toBe("Start");
  expect(await project.json("merge", "--dry-run")).toMatchObject({ verdict: "look", allChecked: false });
  const merged = await project.sandbox(["merge"]);
  expect(merged.output).toMatch(/a check failed on a.*Merged \d commits? of/s);

  project.write({ mended: "" });
  await project.commit("Mend the checks");
  const mended = await project.sandbox(["up", "--on-red", "stop"]);
  expect(mended.code, mended.output).toBe(0);
  expect(mended.output).toContain("Nothing to merge: sandbox/main has no new commit");
});

test("a break outside `when` is named, and does not block the tasks that follow", async () => {
  const project = await create(
    {
      guilty: "touch broken; echo 1 >guilty.js; finish",
      breaks: "echo bad >data.txt; finish",
      innocent: "echo 1 >innocent.js; finish",
      next: "echo 1 >next.js; finish",
    },
    {
      config: {
        checks: [
          { name: "js", run: "test ! -e broken && ! grep -s bad data.txt", when: ["*.js"] },
          { name: "all", run: "true" },
        ],
      },
    },
  );
  const up = await project.sandbox(["up", "--on-red", "stop"]);
  const run = await lastRun(project);
  expect([up.code, run.stopReason], up.output).toEqual([3, "blocked"]);
  expect(run.tasks.map(({ status }) => status)).toEqual(["blocked", "done", "done", "done"]);
  expect(run.results("innocent")).toEqual(["failed", "failed", "failed", "done"]);
  expect(run.results("next")).toEqual(["done"]);
  expect(run.task("innocent")).toMatchObject({ unchecked: true, failedChecks: ["js"] });
  expect(run.checks.red).toEqual([{ name: "js", cause: expect.stringContaining("before breaks,") }]);
  expect(await branchFiles(project)).toEqual(expect.arrayContaining(["innocent.js", "next.js"]));
  expect(await branchFiles(project)).not.toContain("broken");
  expect((await project.json("report", "main")).work.cautions[0]).toMatch(/"js" turned red.*before breaks,/);
  expect((await project.sandbox(["rm"])).output).not.toMatch(CHECKED);
});

test("a check that breaks with no commit to blame stops the run, and the task keeps its work", async () => {
  const project = await create(
    { a: "echo $n >a-$n.txt; if ((n == 1)); then touch ~/outage; fi; finish" },
    {
      config: {
        checks: [{ name: "up", run: "test ! -e ~/outage", in: "workspace" }],
        onRed: "stop",
        limits: { attempts: 1 },
      },
    },
  );
  const first = await project.sandbox(["up"]);
  expect([first.code, first.output]).toEqual([1, expect.stringContaining("something outside the commits")]);
  expect((await project.status()).run.tasks).toMatchObject([{ status: "open", attempts: 0 }]);

  const second = await project.sandbox(["up"]);
  expect([second.code, second.output]).toEqual([1, expect.stringContaining("no agent was called")]);

  await project.sandbox(["exec", "--", "bash", "-c", "rm ~/outage"]);
  const third = await project.sandbox(["up"]);
  expect(third.code, third.output).toBe(0);
  expect(await branchFiles(project)).toEqual(expect.arrayContaining(["a-1.txt", "a-2.txt"]));
  expect(third.output).toMatch(/\d checked commits on sandbox\/main/);
});
