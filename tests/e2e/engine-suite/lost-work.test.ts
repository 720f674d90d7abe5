import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { probe, traits } from "../../support/engines/under-test.js";
import { inside, projectWith, release, run, subjects } from "../cli/project.js";

let project;
beforeAll(async () => {
  project = await projectWith(["one", "slow-two", "slow-three"], { config: { resources: { memory: "512m" } } });
});
afterAll(() => project?.remove());

/** Presses Ctrl-C as soon as the engine holds this part of the sandbox. */
async function interruptAt(part, name) {
  const up = project.start(["up", name, "--no-loop"]);
  const hasPart = async () => (await probe.resources(project)).some((found) => found.endsWith(`_${name}_${part}`));
  await expect.poll(hasPart, { timeout: 240_000, interval: 10 }).toBe(true);
  up.kill("SIGINT");
  await up.exited;
}

test("after Ctrl-C in the middle of up, rm copes, and so does the next up", async () => {
  await interruptAt("network", "half");
  await run(project, "rm half");
  expect(await probe.resources(project)).toEqual([]);
  await interruptAt("agent", "main");
  await run(project, "up --no-loop");
  expect(await inside(project, "git log --format=%s")).toBe("Start");
});

test("a killed container is an interrupted run, whose uncommitted changes can be fetched", async () => {
  const up = project.start(["up"]);
  await up.waitFor("Working on slow-two");
  await probe.kill(probe.partsOf(project).agent);
  const { code, stderr } = await up.exited;
  expect(code).toBe(1);
  expect(stderr).toMatch(/error: the run was interrupted.*sandbox up main/s);
  expect(stderr).not.toContain("out of memory");
  expect(await project.status()).toMatchObject({ state: "interrupted", run: { stopReason: null } });
  expect((await run(project, "fetch")).stdout).toContain("uncommitted changes: refs/sandbox/main/wip");
  expect(await project.git("show", "refs/sandbox/main/wip:slow-two.txt")).toBe("slow-two");
});

test("up resumes it, and says so in those words when the container runs out of memory", async () => {
  expect(traits.limitsMemory, "without a limit, this test would take all of the machine's memory").toBe(true);
  const up = project.start(["up"]);
  await up.waitFor(/Resuming.*Working on slow-two/s);
  expect(up.output()).not.toContain("Working on one");
  // The kernel would choose anything before the runner, so the test makes the runner its first choice.
  const choose =
    'for p in /proc/[0-9]*; do if grep -qa "runner.cjs.serv[e]" $p/cmdline; then echo 1000 >$p/oom_score_adj; fi; done';
  await probe.run(probe.partsOf(project).agent, ["bash", "-c", `${choose}; choom -n 0 tail /dev/zero`]);
  await up.waitFor(/out of memory.*resources\.memory/s);
  if (traits.restartsRunner) await probe.kill(probe.partsOf(project).agent);
  expect((await up.exited).code).toBe(1);
});

test("down ends a run and fetches, with the container gone the work can still be had, and nothing is done twice", async () => {
  const up = project.start(["up"]);
  await up.waitFor("Working on slow-two");
  await release(project, "slow-two");
  await up.waitFor("Working on slow-three");
  await run(project, "down");
  expect((await up.exited).code).toBe(3);
  expect((await subjects(project)).match(/^Do .*/gm)).toEqual(["Do slow-two", "Do one"]);

  const tip = await project.git("rev-parse", "sandbox/main");
  await probe.remove(probe.partsOf(project).agent);
  await project.git("branch", "-D", "sandbox/main");
  expect(await project.json("fetch")).toMatchObject({ branch: "sandbox/main", moved: true });
  expect(await project.git("rev-parse", "sandbox/main")).toBe(tip);
  expect((await project.status()).state).toBe("stopped");
});

test("what the agent does to its git directory never reaches the host's", async () => {
  await run(project, "up --no-loop");
  await project.git("worktree", "add", "--quiet", "--detach", "../linked");
  const look = async () => [
    project.read(".git/config"),
    readdirSync(join(project.path, ".git/hooks")),
    await project.git("worktree", "list"),
    await project.git("tag"),
  ];
  const before = await look();
  await inside(
    project,
    `git worktree prune; git tag v9; git config alias.mine status; mkdir -p .git/hooks; echo true >.git/hooks/post-merge
     git commit --quiet --allow-empty --message Meddle`,
  );
  await run(project, "fetch");
  expect(await subjects(project, "refs/sandbox/main/head")).toContain("Meddle");
  expect(await look()).toEqual(before);
  expect(await project.git("status", "--porcelain")).toBe("");
});

test("rm is refused while the fetch fails; then it fetches, and deletes only what is this sandbox's", async () => {
  await inside(project, "echo precious >last.txt; git add last.txt; git commit --quiet --message Last");
  project.write({ ".git/refs/sandbox/main/head.lock": "" });
  expect((await run(project, "rm", 1)).stderr).toMatch(/main was not removed.*head\.lock.*--force/s);
  expect(await inside(project, "cat last.txt")).toBe("precious");

  rmSync(join(project.path, ".git/refs/sandbox/main/head.lock"));
  await probe.withStrangersVolume(project, async (strangers) => {
    await run(project, "rm");
    expect(await probe.resources(project)).toEqual([strangers]);
  });
  expect(await project.git("show", "refs/sandbox/main/head:last.txt")).toBe("precious");
});

test("a new sandbox of the same name loses none of the old one's work, and rm --force goes past a failed fetch", async () => {
  await run(project, "up --no-loop");
  await run(project, "fetch");
  expect(await project.git("log", "--glob=refs/sandbox", "--format=%s")).toContain("Last");

  await inside(project, "git commit --quiet --allow-empty --message Doomed");
  project.write({ ".git/refs/sandbox/main/head.lock": "" });
  expect((await run(project, "rm --force")).stderr).toContain("warning: its work could not be fetched");
  expect(await probe.resources(project)).toEqual([]);
});
