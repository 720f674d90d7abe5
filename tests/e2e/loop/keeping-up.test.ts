import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { branchFiles, lastRun, loopProject, prd } from "../../support/loop.js";
import type { Project } from "../../support/project.js";

// In each group, the cases follow one sandbox in this order.

const config = { checks: [{ name: "test", run: "if test -f strict -a -f b.txt; then echo b is banned; exit 1; fi" }] };

let project: Project;
const git = (...args: string[]) => project.git(...args);
const tips = () => git("rev-parse", "HEAD", "sandbox/main");
const isOnBranch = async (commit: string) => (await git("rev-list", commit, "^sandbox/main")) === "";

async function commit(files: Record<string, string>) {
  project.write(files);
  await project.commit(`Write ${Object.keys(files)}`);
}

async function sandbox(status: number, ...args: string[]) {
  const { code, output } = await project.sandbox(args);
  expect(code, output).toBe(status);
  return output;
}

describe("outside a run", () => {
  beforeAll(async () => {
    const scripts = {
      a: 'echo "a $n" >a.txt; finish',
      b: "echo b >b.txt; finish",
      c: "echo c >c.txt; finish",
      "sandbox-sync": "grep -q '<<<' b.txt && echo both >b.txt; rm -f strict; finish",
    };
    const files = { "prd.json": prd(["a", "b", "c"], { c: { dependsOn: ["a"] } }) };
    project = await loopProject(scripts, { files, config });
    await sandbox(0, "up");
  });
  afterAll(() => project?.remove());

  test("the verdict says that the user's branch has moved, and sync moves a stopped sandbox forward", async () => {
    const old = await git("rev-parse", "sandbox/main");
    await commit({ "mine.txt": "mine\n" });
    await sandbox(0, "down");
    expect(await sandbox(0, "report")).toMatch(/Ready to merge.*main has moved by 1 commit/);

    const { stdout, stderr } = await project.sandbox(["sync", "--json"]);
    expect(JSON.parse(stdout), stderr).toMatchObject({ result: "synced", branch: "main", checks: ["test"] });
    expect(stderr).toMatch(/✓ .*test/);
    expect([await isOnBranch(old), await isOnBranch("main")]).toEqual([true, true]);
    const { state, work, done } = await project.json("report", "main");
    expect([state, work.verdict, work.behind, done.length]).toEqual(["stopped", "ready", undefined, 3]);
    expect(work.files.map(({ path }) => path)).not.toContain("mine.txt");
  });

  test("a merge that is red only in combination is neither made nor synced", async () => {
    await sandbox(0, "up", "--no-loop");
    await commit({ strict: "" });
    const before = await tips();
    expect(await sandbox(1, "merge", "--verify")).toMatch(/nothing was merged.*b is banned/s);
    expect((await project.terminal(["merge"]).exited).code).toBe(1);
    expect(await sandbox(1, "sync")).toMatch(/b is banned.*sandbox up main/s);
    expect([await tips(), await git("status", "--porcelain")]).toEqual([before, ""]);
  });

  test("a conflict is named, changes nothing, and is the agent's work at the next up", async () => {
    await commit({ "b.txt": "theirs\n" });
    const before = await tips();
    expect((await project.json("report", "main")).work).toMatchObject({
      verdict: "look",
      behind: { conflicts: ["b.txt"] },
    });
    expect(await sandbox(1, "sync")).toMatch(/conflicts.*b\.txt.*sandbox up main/s);
    expect(await tips()).toBe(before);

    await sandbox(0, "up");
    expect((await lastRun(project)).prompts("sandbox-sync")[0]).toContain("b.txt");
    expect([await git("show", "sandbox/main:b.txt"), await isOnBranch("main")]).toEqual(["both", true]);
  });

  test("reject names the tasks that rest on one, takes them back, and gives the agent the reason", async () => {
    const before = await tips();
    expect(await sandbox(2, "reject", "z", "--why", "Wrong")).toContain("no work of z");
    expect(await sandbox(1, "reject", "a", "--why", "Wrong")).toMatch(/take back c too.*--with-dependants/);
    expect(await tips()).toBe(before);

    const asked = project.terminal(["reject", "a", "--why", "Spell it $(out)"]);
    await asked.waitFor(/rest on a: c.*too\?/s);
    asked.type("y\r");
    expect((await asked.exited).code).toBe(0);
    expect((await branchFiles(project)).filter((file) => /^.\.txt$/.test(file))).toEqual(["b.txt"]);
    expect((await project.json("report", "main")).done.map(({ id }) => id)).not.toContain("a");

    await sandbox(0, "up");
    expect((await lastRun(project)).prompts("a")[0]).toContain("Spell it $(out)");
    expect([await git("show", "sandbox/main:a.txt"), await git("show", "sandbox/main:c.txt")]).toEqual(["a 2", "c"]);
  });

  test("merge does not bring back a commit that was amended away, and the old tip is kept", async () => {
    await commit({ "settings.txt": "password\n" });
    await sandbox(0, "sync");
    const [leaked, old] = (await tips()).split("\n");
    project.write({ "settings.txt": "nothing\n" });
    await git("commit", "--all", "--amend", "--no-edit");
    expect(await sandbox(1, "merge", "--dry-run")).toMatch(/rewritten.*sandbox sync main/s);

    const output = await sandbox(0, "merge", "--verify");
    expect(output).toContain("passed on the merged tree: test");
    expect(await git("rev-parse", /old tip is kept as (\S+)/.exec(output)?.[1] ?? "none")).toBe(old);
    expect(await git("log", "--patch", "--format=%H", "HEAD", "sandbox/main")).not.toMatch(`${leaked}`);
    expect(await git("log", "--patch", "HEAD")).not.toContain("password");
    expect(["a", "b", "c"].map((task) => project.read(`${task}.txt`))).toEqual(["a 2\n", "both\n", "c\n"]);
  });

  test("squashed work counts as merged, though its lines were edited since, and is not brought twice", async () => {
    await git("reset", "--soft", "ORIG_HEAD");
    await project.commit("Squash");
    await commit({ "a.txt": "edited\n" });
    expect((await project.json("report", "main")).work.verdict).toBe("merged");
    expect(await project.json("merge")).toMatchObject({ result: "unchanged" });
    await sandbox(0, "down");
    expect((await project.json("prune", "--dry-run")).items).toContainEqual(
      expect.objectContaining({ kind: "sandbox", name: "main" }),
    );

    await sandbox(0, "sync");
    expect(await git("rev-parse", "sandbox/main")).toBe(await git("rev-parse", "HEAD"));
    expect((await project.json("report", "main")).work.verdict).toBe("merged");
  });
});

describe("during a run", () => {
  let up: ReturnType<Project["start"]>;
  beforeAll(async () => {
    const scripts = {
      a: 'echo "a $n" >a.txt; finish',
      slow: "echo At work; until test -f ~/go; do sleep 0.2; done; echo slow >slow.txt; finish",
    };
    project = await loopProject(scripts, { config });
    up = project.start(["up"]);
    await up.waitFor(/At work/);
  });
  afterAll(() => project?.remove());

  test("up brings in each commit of the user's while it follows the run", async () => {
    await commit({ "mine.txt": "mine\n" });
    await up.waitFor(/brought up to date with main: 1 new commit/);
    expect(await project.json("sync")).toMatchObject({ result: "unchanged" });
    expect(await isOnBranch("main")).toBe(true);
  });

  test("the run answers merge --verify and reject, and the task in hand lands on the result", async () => {
    expect(await project.json("merge", "--verify", "--dry-run")).toMatchObject({ verified: ["test"] });
    expect(await project.json("reject", "a", "--why", "Again")).toMatchObject({ tasks: ["a"], checks: ["test"] });
    expect(await branchFiles(project)).not.toContain("a.txt");

    await sandbox(0, "exec", "--", "sh", "-c", "touch ~/go");
    const { code, output } = await up.exited;
    expect(code, output).toBe(0);
    expect(await branchFiles(project)).toEqual(expect.arrayContaining(["mine.txt", "slow.txt"]));
    expect(await git("show", "sandbox/main:a.txt")).toBe("a 2");
    expect((await project.json("report", "main")).work).toMatchObject({ verdict: "ready", cautions: [] });
  });
});
