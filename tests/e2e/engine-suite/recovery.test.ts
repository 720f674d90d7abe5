import { expect, onTestFinished, test } from "vitest";
import { journalFile } from "../../../src/wire/paths.js";
import { probe, traits } from "../../support/engines/under-test.js";
import { branchFiles, lastRun, loopProject } from "../../support/loop.js";

async function create(...args: Parameters<typeof loopProject>) {
  const project = await loopProject(...args);
  onTestFinished(() => project.remove());
  return project;
}

const containerOf = (project) => probe.partsOf(project).agent;
const asRoot = (project, script) => probe.run(containerOf(project), ["bash", "-c", script]);

async function killAt(project, sign, kill) {
  const up = project.start(["up"]);
  await up.waitFor(sign);
  // This takes its turn after the fetch that `up` makes. The engine can stall on an exec that meets a dying container.
  await project.sandbox(["fetch"]);
  await kill();
  await probe.untilStopped(containerOf(project));
  const { code, output } = await up.exited;
  expect([code, (await project.status()).state], output).toEqual([1, "interrupted"]);
}

test("whenever the container or the runner is killed, up resumes: nothing is done twice, skipped or lost", async () => {
  const pause = "touch .git/index.lock; echo paused-$SANDBOX_TASK_ID; sleep 1000";
  const project = await create(
    {
      first: "echo $n >>first.txt; finish",
      midway: `echo $n >>midway.txt; ((n > 1)) || { ${pause}; }; finish`,
      marked: `echo $n >>marked.txt; mark marked; ${pause}`,
      checked: "echo $n >>checked.txt; echo about-to-check; finish",
      last: "echo $n >>last.txt; finish",
    },
    {
      config: {
        checks: ["if test -e checked.txt && mkdir /data/checking; then sleep 1000; fi"],
        limits: { attempts: 1 },
      },
    },
  );
  const killContainer = () => probe.kill(containerOf(project));

  await killAt(project, "paused-midway", async () => {
    await asRoot(project, `printf '{"v":1,"seq":99,"ty' >>${journalFile(1)}`);
    await killContainer();
  });
  expect((await project.sandbox(["fetch"])).code).toBe(0);
  expect(await project.git("show", "refs/sandbox/main/wip:midway.txt")).toBe("1");

  // The exec dies with the container, so its own end says nothing.
  const killRunner = () => Promise.allSettled([asRoot(project, "pkill -KILL -f '^/usr/local/bin/node .* serve$'")]);
  await killAt(project, "paused-marked", traits.restartsRunner ? killContainer : killRunner);
  await killAt(project, "about-to-check", async () => {
    const isChecking = "until test -e /data/checking; do sleep 0.1; done";
    await project.sandbox(["exec", "--checker", "--", "timeout", "60", "sh", "-c", isChecking]);
    await killContainer();
  });

  const up = await project.sandbox(["up"]);
  const run = await lastRun(project);
  expect([up.code, run.number, run.iterations], up.output).toEqual([0, 1, 5]);
  const worked = await Promise.all(run.tasks.map(({ id }) => project.git("show", `sandbox/main:${id}.txt`)));
  expect(worked).toEqual(["1", "1\n2", "1", "1", "1"]);
  expect(run.of("iteration.finished").filter(({ result }) => result === "done")).toHaveLength(5);
});

test("a setup that fails only once is not held against the unchecked work", async () => {
  const project = await create(
    { a: "echo $n >>a.txt; ((n > 1)) || { touch ~/fail-once; echo paused; sleep 600; }; finish" },
    { config: { setup: ["! rm ~/fail-once"] } },
  );
  await killAt(project, "paused", () => probe.kill(containerOf(project)));
  const { code, output } = await project.sandbox(["up"]);
  expect([code, output]).toEqual([0, expect.stringContaining("✗ setup")]);
  expect(await project.git("show", "sandbox/main:a.txt")).toBe("1\n2");
});

test("unchecked work that breaks setup is set aside, so that the run can resume", async () => {
  const project = await create(
    { a: "if ((n == 1)); then touch poison; echo paused; sleep 1000; fi; echo 1 >a.txt; finish" },
    { config: { setup: ["test ! -e poison"] } },
  );
  await killAt(project, "paused", () => probe.kill(containerOf(project)));
  const config = project.read("sandbox.yaml");
  project.write({ "sandbox.yaml": config.replace("test ! -e poison", "a-typo") });
  expect((await project.sandbox(["up"])).code).toBe(1);
  expect(await branchFiles(project, "refs/sandbox/main/head")).toContain("poison");

  project.write({ "sandbox.yaml": config });
  const up = await project.sandbox(["up"]);
  expect(up.code, up.output).toBe(0);
  expect(await branchFiles(project)).not.toContain("poison");
  expect(await branchFiles(project, "refs/sandbox/main/rescue/run-2-a")).toContain("poison");
});

test("while the proxy is down the run says so and waits, and goes on once up has repaired it", async () => {
  const reach = "curl -s -m 5 -o /dev/null http://proxy:3128";
  const project = await create(
    {
      a: `if ((n == 1)); then echo begun; while ${reach}; do sleep 0.2; done; fi; ${reach} || exit 1; echo 1 >a.txt; finish`,
    },
    { config: { limits: { attempts: 1 } } },
  );
  const first = project.start(["up"]);
  await first.waitFor("begun");
  await probe.kill(probe.partsOf(project).proxy);
  await first.waitFor("proxy down");
  const second = await project.sandbox(["up"]);
  expect([second.code, (await project.status()).run.iterations], second.output).toEqual([0, 1]);
});

test("a run ends at its time limit, and the unfinished work is kept", async () => {
  const project = await create({ a: "echo 1 >a.txt; sleep 1000" }, { config: { limits: { time: "15s" } } });
  const up = await project.sandbox(["up"]);
  expect([up.code, (await project.status()).run.stopReason], up.output).toEqual([3, "time"]);
  expect(await branchFiles(project, "refs/sandbox/main/head")).toContain("a.txt");
});

test("an object that the host refuses on a side branch does not hold back the checked commits", async () => {
  const flawed = String.raw`printf 'tree %s\nauthor nobody\n\nBad\n' "$(git write-tree)" | git hash-object -t commit -w --literally --stdin`;
  const project = await create(
    { a: `git update-ref refs/heads/side "$(${flawed})"; echo 1 >a.txt; finish` },
    { config: { checks: ["test -e agent.sh"] } },
  );
  const up = await project.sandbox(["up"]);
  expect(up.code, up.output).toBe(0);
  expect(await branchFiles(project)).toContain("a.txt");
  const salvaged = await project.git("log", "-1", "--format=%s", "refs/sandbox/main/rescue/branch-side");
  expect(salvaged).toMatch(/^Keep the files of \w+, which git refuses to fetch$/);
});
