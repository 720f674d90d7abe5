// The release, built from this repository's history, makes the sandbox. Today's CLI takes it over.
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Project } from "../../support/project.js";
import { builtRelease } from "../../support/release.js";
import { checklist, inside, release as letFinish, projectWith, run, subjects } from "../cli/project.js";

let project: Project;
let releasedCli: string;
beforeAll(async () => {
  releasedCli = join(await builtRelease(), "dist/cli.js");
  project = await projectWith(["decoy"], { files: { "WORK.md": checklist("one", "slow-two", "three") } });
  await runReleased("image build");
});
afterAll(() => project?.remove());

function runReleased(line: string | string[]) {
  const today = project.cli;
  project.cli = releasedCli;
  const outcome = run(project, line);
  project.cli = today;
  return outcome;
}

async function startAndReachSlowTask(name: string, flags = "") {
  await runReleased(`up ${name} --tasks WORK.md --detach${flags}`);
  await runReleased(["exec", name, "--", "sh", "-c", "until test -e slow-two.txt; do sleep 0.1; done"]);
}

test("today's status, logs, up, fetch, stop and down work while the released runner is running", async () => {
  await startAndReachSlowTask("live");
  expect(await project.status("live")).toMatchObject({
    state: "running",
    run: { currentTask: "slow-two", backlog: "WORK.md" },
    unfetched: expect.any(Number),
  });
  expect((await run(project, "logs live")).stdout).toMatch(/Working on one.*Working on slow-two/s);
  expect((await run(project, "up live --detach")).stderr).toContain("a run is going on");
  await run(project, "fetch live");
  expect(await subjects(project, "sandbox/live")).toContain("Do one");
  expect(await project.git("show", "refs/sandbox/live/wip:slow-two.txt")).toBe("slow-two");

  const following = project.start(["logs", "live", "-f"]);
  await following.waitFor("Working on slow-two");
  const stopping = project.start(["stop", "live"]);
  await stopping.waitFor("stopping after this iteration");
  await letFinish(project, "slow-two", "live");
  expect(await stopping.exited).toMatchObject({ code: 0 });
  expect((await following.exited).stdout).toContain("stopped");
  expect(await subjects(project, "sandbox/live")).toContain("Do slow-two");
  expect((await project.status("live")).run).toMatchObject({ stopReason: "stopped" });

  await run(project, "down live");
  expect((await project.status("live")).state).toBe("stopped");
  await run(project, "rm live");
});

test("a run of the release that is killed in mid-task is resumed with its flags, and merged", async () => {
  await startAndReachSlowTask("killed", " --max-iterations 7");
  await execa("docker", ["kill", ...["agent", "proxy"].map((part) => `sandbox_${project.id}_killed_${part}`)]);
  expect((await project.status("killed")).state).toBe("interrupted");

  const { stderr } = await run(project, "up killed --detach");
  expect(stderr).toContain("remembered from before: --tasks WORK.md --max-iterations 7");
  await letFinish(project, "slow-two", "killed");
  await run(project, "logs killed -f");
  expect((await project.status("killed")).run).toMatchObject({ number: 1, stopReason: "done" });
  expect(await inside(project, "git status --porcelain -- '*.txt'", "killed")).toBe("");

  expect(await project.json("merge", "killed")).toMatchObject({ result: "merged" });
  // The first task was not done again, and the second kept the line that it had written before the kill.
  expect(["one", "slow-two", "three"].map((id) => project.read(`${id}.txt`))).toEqual([
    "one\n",
    "slow-two\nslow-two\n",
    "three\n",
  ]);
  expect(project.read("WORK.md")).not.toContain("[ ]");
  expect(project.read("PROGRESS.md")).toBe(checklist("decoy"));
});

test("a sandbox of the release keeps its work when its network has to grow for a fourth worker", async () => {
  await runReleased("up grown --no-loop");
  await runReleased("exec grown -- touch kept.txt");
  expect((await run(project, "up grown --no-loop --parallel 4")).stderr).toContain("room for all workers");
  expect(await inside(project, "ls kept.txt", "grown")).toContain("kept.txt");
  const asked = await run(project, "exec grown --worker 4 -- curl -sS http://unlisted.test/");
  expect(asked.stdout).toContain("Blocked by the sandbox");
  await run(project, "rm grown");
});
