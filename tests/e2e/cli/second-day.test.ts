import { afterAll, beforeAll, expect, test } from "vitest";
import * as library from "../../../dist/index.js";
import { loopProject, prd } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { useSshKey } from "../../support/signing.js";
import { inside, run } from "./project.js";

// The cases follow the sandboxes `main` and `other` in this order.

let project: Project;
const states = async () => Object.fromEntries((await project.json("ls")).map(({ name, state }) => [name, state]));
const signatures = () => project.git("log", "--format=%G?", "start..main");
const pruning = () => project.json("prune", "--dry-run");

async function commit(files: Record<string, string | object>) {
  project.write(files);
  await project.commit(`Write ${Object.keys(files)}`);
}

beforeAll(async () => {
  const scripts = {
    "sandbox-sync": "echo Resolving; sleep 600",
    asks: "echo '<promise>QUESTION: Which colour?</promise>'",
    "*": 'echo "$SANDBOX_TASK_ID" >>work.txt; finish',
  };
  const config = { checks: [{ name: "test", run: "! test -f slow || sleep 600" }] };
  project = await loopProject(scripts, { files: { "prd.json": prd(["a", "b", "c", "asks"]) }, config });
  await project.git("tag", "start");
  await useSshKey(project);
  await project.git("config", "commit.gpgSign", "true");
  await Promise.all([run(project, "up --only a"), run(project, "up other --no-loop")]);
});
afterAll(() => project?.remove());

test("of several sandboxes a command takes the current branch's, but rm wants a name", async () => {
  expect((await project.status()).name).toBe("main");
  expect((await run(project, "logs")).stdout).toContain("Run 1 of main");
  expect((await run(project, "exec -- cat work.txt")).stdout).toBe("a\n");
  expect(await project.json("report", "--run", "1")).toMatchObject([{ name: "main" }]);
  expect((await run(project, "rm", 2)).stderr).toMatch(/several sandboxes\n +main\n +other/);

  await project.git("switch", "--quiet", "--create", "other");
  expect((await project.status()).name).toBe("other");
  await project.git("switch", "--quiet", "--create", "third");
  expect((await run(project, "merge", 2)).stderr).toContain("None of them is named after the current branch");
  await project.git("switch", "--quiet", "main");
});

test("merge says that the commits are unsigned, and after --sign they count as merged", async () => {
  expect((await run(project, "merge --dry-run")).stderr).toMatch(/commit\.gpgSign is set.*unsigned.*--sign/);
  expect((await pruning()).spared).toEqual([
    { name: "main", why: expect.stringContaining("not all merged") },
    { name: "other", why: "it is up, and has done no work yet" },
  ]);

  const { stdout, stderr } = await run(project, "merge --sign");
  expect(stdout).toContain("signed with your key");
  expect(stderr).not.toContain("unsigned");
  expect(await signatures()).toMatch(/^G(\nG)*$/);
  expect((await project.json("report", "main")).work.verdict).toBe("merged");
  expect(await project.json("fetch")).toMatchObject({ merged: true });
  expect(await project.json("merge", "--sign")).toMatchObject({ result: "unchanged" });
  expect((await pruning()).items).toMatchObject([{ name: "main", why: "idle, and its work is merged" }]);

  await inside(project, "touch draft.txt");
  expect((await pruning()).spared).toContainEqual({ name: "main", why: "it has uncommitted changes" });
  await inside(project, "rm draft.txt");
});

test("the next up builds on the signed commits, and so does the next merge", async () => {
  await run(project, "up --only b");
  expect(await project.git("rev-list", "main", "^sandbox/main")).toBe("");
  const merged = await library.merge({ cwd: project.path, env: project.env, sign: true });
  expect(merged).toMatchObject({ name: "main", result: "merged", signed: true });
  expect([project.read("work.txt"), await signatures()]).toEqual(["a\nb\n", expect.stringMatching(/^G(\nG)+$/)]);
  await run(project, "sync");
  expect(await project.git("rev-parse", "sandbox/main")).toBe(await project.git("rev-parse", "main"));
  expect((await pruning()).items).toContainEqual(expect.objectContaining({ kind: "sandbox", name: "main" }));
});

test("prune spares a merged sandbox while a question waits, and while its answer does", async () => {
  await run(project, "up --only asks", 3);
  expect((await pruning()).spared).toContainEqual({ name: "main", why: "asks waits for your answer to a question" });
  await run(project, "answer asks Blue");
  expect((await pruning()).spared).toContainEqual({
    name: "main",
    why: expect.stringContaining("your answer to asks"),
  });
});

test("down goes on after a name that fails, and Ctrl-C in sync stops the sandbox that it had started", async () => {
  await run(project, "up --only c");
  expect((await run(project, "down nowhere main other", 2)).stderr).toMatch(/no sandbox named nowhere.*: nowhere/s);
  expect(await states()).toEqual({ main: "stopped", other: "stopped" });

  await commit({ slow: "" });
  const syncing = project.terminal(["sync"]);
  await syncing.waitFor("checking the result");
  syncing.type("\x03");
  expect((await syncing.exited).code).toBe(130);
  expect((await states()).main).toBe("stopped");
  await project.git("reset", "--quiet", "--hard", "HEAD~");
});

test("sync does not wait for an agent that resolves an earlier one, and prune spares that run", async () => {
  await commit({ "work.txt": "mine\n" });
  const up = project.start(["up"]);
  await up.waitFor("Resolving");
  up.kill();
  await commit({ "more.txt": "more\n" });
  expect(await project.json("sync")).toMatchObject({
    result: "assigned",
    why: expect.stringContaining("earlier sync"),
  });
  expect((await pruning()).spared).toEqual([{ name: "main", why: "a run is going on" }]);
});

test("rm --all removes the others where one cannot be removed", async () => {
  await run(project, "stop --now");
  await inside(project, "git commit --quiet --allow-empty --all --message Unchecked");
  project.write({ ".git/refs/sandbox/main/head.lock": "" });
  const { stdout, stderr } = await run(project, "rm --all", 1);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("Removed other."),
    expect.stringMatching(/main was not removed.*Not removed: main/s),
  ]);

  const here = { cwd: project.path, env: project.env };
  expect(await library.remove({ ...here, names: ["other", "main"], force: true })).toEqual([
    { name: "other", error: expect.any(library.UsageError) },
    { name: "main", work: undefined },
  ]);
  expect((await run(project, "down --all")).stdout).toBe("This repository has no sandbox.\n");
});
